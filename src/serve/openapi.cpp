#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "keys/table.h"
#include "serve/documents.h"
#include "serve/routes.h"
#include "tercel/version.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kSchemas = R"({
  "Refusal": {"type": "object", "required": ["success", "error"],
              "properties": {"success": {"const": false}, "error": {"type": "string"}}},
  "Numbers": {"type": "array", "items": {"type": "number"}},
  "Points": {"type": "object", "required": ["x", "y"],
             "additionalProperties": {"$ref": "#/components/schemas/Numbers"}},
  "Map": {"type": "object", "required": ["shape", "encoding", "data"], "properties": {
    "shape": {"$ref": "#/components/schemas/Numbers"}, "encoding": {"const": "png"},
    "data": {"type": "string", "contentEncoding": "base64"},
    "min": {"type": "number"}, "max": {"type": "number"}, "bits": {"type": "integer"}}},
  "Row": {"type": "object", "required": ["name", "class"], "properties": {
    "name": {"type": "string"}, "class": {"type": "integer"}, "confidence": {"type": "number"},
    "text": {"type": "string"}, "pixel_ratio": {"type": "number"},
    "box": {"type": "object", "description": "x1, y1, x2 and y2, or four corners",
            "additionalProperties": {"type": "number"}},
    "segments": {"$ref": "#/components/schemas/Points"}, "keypoints": {"$ref": "#/components/schemas/Points"}}},
  "Prediction": {"type": "object", "required": ["images", "metadata"], "properties": {
    "images": {"type": "array", "items": {"type": "object", "required": ["results", "shape", "speed"], "properties": {
      "results": {"type": "array", "items": {"$ref": "#/components/schemas/Row"}},
      "shape": {"$ref": "#/components/schemas/Numbers", "description": "Height and width"},
      "speed": {"type": "object", "description": "Milliseconds", "additionalProperties": {"type": "number"}},
      "semantic_mask": {"$ref": "#/components/schemas/Map"}, "depth": {"$ref": "#/components/schemas/Map"},
      "embedding": {"$ref": "#/components/schemas/Numbers"}, "truncated": {"type": "boolean"}}}},
    "metadata": {"type": "object", "required": ["imageCount", "model", "task", "version"], "properties": {
      "imageCount": {"type": "integer"}, "model": {"type": "string"}, "task": {"type": "string"},
      "functionTimeAlive": {"type": "number"}, "functionTimeCall": {"type": "number"}, "version": {"type": "object"},
      "warnings": {"type": "array", "items": {"type": "string"}}}}}},
  "DeepStackPrediction": {"type": "object", "required": ["success", "predictions"], "properties": {
    "success": {"const": true}, "count": {"type": "integer"}, "truncated": {"type": "boolean"},
    "inferenceMs": {"type": "integer"}, "processMs": {"type": "integer"},
    "predictions": {"type": "array", "items": {
      "type": "object", "required": ["label", "confidence", "x_min", "y_min", "x_max", "y_max"],
      "properties": {"label": {"type": "string"}, "confidence": {"type": "number"}},
      "additionalProperties": {"type": "integer"}}}}},
  "DeepStackModels": {"type": "object", "required": ["success", "models"], "properties": {
    "success": {"const": true}, "models": {"type": "array", "items": {"type": "string"}}}},
  "Models": {"type": "object", "required": ["models"], "properties": {
    "models": {"type": "array", "items": {"type": "object", "required": ["name", "task", "names"], "properties": {
      "name": {"type": "string"}, "task": {"type": "string"}, "imgsz": {"$ref": "#/components/schemas/Numbers"},
      "conf": {"type": "number"}, "runtime": {"type": "string"},
      "names": {"type": "array", "items": {"type": "string"}}}}}}},
  "Health": {"type": "object", "required": ["status"], "properties": {"status": {"const": "ok"}}}
})";

Json with_schema(Json schema) { return {{"schema", std::move(schema)}}; }
Json file_schema() { return {{"type", "string"}, {"format", "binary"}}; }

Json json_of(std::string_view schema) {
  return {{"application/json", with_schema({{"$ref", fmt::format("#/components/schemas/{}", schema)}})}};
}

/// From the key's type in Python. One that also takes a list or a map takes that as text.
Json schema_of(const Field& field) {
  constexpr std::string_view kLiteral = "Literal";
  const std::string_view type = field.python_type;
  if (type.starts_with(kLiteral)) return {{"enum", Json::parse(type.substr(kLiteral.size()))}};
  Json schema{{"type", "string"}};
  if (type.starts_with("bool")) schema["type"] = "boolean";
  if (type.starts_with("int")) schema["type"] = "integer";
  if (type.starts_with("float")) schema["type"] = "number";
  if (const std::vector<std::string_view> range = split(field.range, ' '); range.size() > 1)
    schema.update({{"minimum", Json::parse(range.front())}, {"maximum", Json::parse(range.back())}});
  if (type.find('|') == std::string_view::npos) return schema;
  return {{"anyOf", Json::array({std::move(schema), {{"type", "string"}}})}};
}

Json form_with(const char* picture, Json properties) {
  properties[picture] = file_schema();
  return with_schema({{"type", "object"}, {"required", {picture}}, {"properties", std::move(properties)}});
}

void add_hosted_request(Json& operation) {
  Json keys;
  for (const Key& key : keys_of(Mode::serve)) {
    if (!key.has(Key::calls)) continue;
    const Json schema = schema_of(key.field);
    operation["parameters"].push_back(
        {{"name", key.name}, {"in", "query"}, {"description", key.help}, {"schema", schema}});
    keys[std::string(key.name)] = schema;
  }
  operation["requestBody"] = {{"required", true},
                              {"content",
                               {{"multipart/form-data", form_with("file", std::move(keys))},
                                {"application/octet-stream", with_schema(file_schema())}}}};
}

void add_deepstack_request(Json& operation) {
  Json fields{{"min_confidence", schema_of(find_key("conf", Mode::serve)->field)}, {"api_key", {{"type", "string"}}}};
  operation["requestBody"] = {{"required", true},
                              {"content", {{"multipart/form-data", form_with("image", std::move(fields))}}}};
}

Json content_of(Endpoint endpoint) {
  switch (endpoint) {
    case Endpoint::predict: {
      Json content = json_of("Prediction");
      content["image/jpeg"] = content["image/png"] = with_schema(file_schema());
      return content;
    }
    case Endpoint::deepstack: return json_of("DeepStackPrediction");
    case Endpoint::deepstack_models: return json_of("DeepStackModels");
    case Endpoint::models: return json_of("Models");
    case Endpoint::health: return json_of("Health");
    case Endpoint::metrics: return {{"text/plain", with_schema({{"type", "string"}})}};
    default: return {{"application/json", with_schema({{"type", "object"}})}};
  }
}

Json operation_of(const Route& route, const Json& model_names, bool has_token) {
  Json operation{{"summary", route.summary}};
  if (route.path.ends_with(kModelInPath)) {
    operation["parameters"].push_back({{"name", "model"},
                                       {"in", "path"},
                                       {"required", true},
                                       {"schema", {{"type", "string"}, {"enum", model_names}}}});
  }
  if (route.endpoint == Endpoint::predict) add_hosted_request(operation);
  if (route.endpoint == Endpoint::deepstack) add_deepstack_request(operation);
  if (has_token && route.needs_token()) operation["security"].push_back({{"token", Json::array()}});

  Json& responses = operation["responses"];
  responses["200"] = {{"description", "Done"}, {"content", content_of(route.endpoint)}};
  responses["4XX"] = {{"description", "The request is at fault"}, {"content", json_of("Refusal")}};
  if (route.predicts())
    responses["503"] = {{"description", "Busy: try again after Retry-After seconds"}, {"content", json_of("Refusal")}};
  return operation;
}

}  // namespace

std::string describe_api(std::span<const ServedModel> models, bool has_token) {
  Json names;
  for (const ServedModel& served : models) names.push_back(served.name);
  Json api{{"openapi", "3.1.0"}, {"info", {{"title", "Tercel"}, {"version", version()}}}};
  for (const Route& route : routes()) {
    if (route.endpoint != Endpoint::page)
      api["paths"][std::string(route.path)][lowercase(route.method)] = operation_of(route, names, has_token);
  }
  api["components"]["schemas"] = Json::parse(kSchemas);
  if (has_token) api["components"]["securitySchemes"]["token"] = {{"type", "http"}, {"scheme", "bearer"}};
  return dumped(api, 1) + '\n';
}

}  // namespace tercel
