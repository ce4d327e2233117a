// The domain ai.onnx.ml: scikit-learn's models and their preprocessing.

#include <algorithm>
#include <array>
#include <numeric>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

using enum ElementType;
constexpr std::string_view kMl = "ai.onnx.ml";

/// The length of whichever of these list attributes is there.
std::int64_t listed(const Site& site, std::initializer_list<std::string_view> names) {
  std::int64_t count = 0;
  for (const std::string_view name : names) {
    if (const Attribute* list = site.attribute(name))
      count += std::ssize(list->integers) + std::ssize(list->strings) + std::ssize(list->reals);
  }
  return count;
}

/// A vector is one sample.
Dim samples(const Site& site) { return site.shape(0, 1, kAnyRank).size() == 1 ? 1 : site.shape(0)[0]; }

ElementType label_type(const Site& site) { return listed(site, {"classlabels_strings"}) > 0 ? string : int64; }

void to_floats(Site& site) {
  site.set_element(0, float32);
  like_input(site);
}

void extract_features(Site& site) {
  const Dims shape = with_last(site.shape(0, 1, kAnyRank), product(site.shape(1)));
  if (shape.size() == 1) throw Undetermined{"for a vector the standard gives a vector, and ONNX Runtime a matrix"};
  site.set(0, shape);
}

void encode_labels(Site& site) {
  ElementType element = site.element(0) == string ? int64 : string;
  if (listed(site, {"values_strings"}) > 0) element = string;
  if (listed(site, {"values_int64s"}) > 0) element = int64;
  if (listed(site, {"values_floats"}) > 0) element = float32;
  if (site.attribute("values_tensor") != nullptr)
    element = site.attribute("values_tensor", Attribute::Kind::tensor).tensors.back().element;
  site.set_element(0, element);
  like_input(site);
}

void one_hot_encoder(Site& site) {
  site.set_element(0, float32);
  site.set(0, joined(site.shape(0), Dims{listed(site, {"cats_int64s", "cats_strings"})}));
}

void classify(Site& site) {
  site.set_element(0, label_type(site));
  site.set_element(1, float32);
  site.set(0, {samples(site)});
  // An SVM's scores are for classes or for pairs of them, as it was trained.
  const Dim classes = listed(site, {"classlabels_strings", "classlabels_ints", "classlabels_int64s"});
  site.set(1, {samples(site), site.node().op_type == "SVMClassifier" ? Dim::unknown() : classes});
}

void regress(Site& site) {
  if (site.node().op_type != "TreeEnsemble") site.set_element(0, float32);
  site.set(0, {samples(site), site.integer("n_targets", site.integer("targets", 1))});
}

void vectorize_features(Site& site) {
  site.set_element(0, float32);
  const Index widths = site.integers("inputdimensions");
  site.set(0, {samples(site), std::accumulate(widths.begin(), widths.end(), Dim(0))});
}

void vectorize_map(Site& site) {
  const Type& map = site.fact(0).type;
  site.set_element(0, map.inner ? map.inner->element : undefined);
  site.set(0, {1, listed(site, {"string_vocabulary", "int64_vocabulary"})});
}

void cast_map(Site& site) {
  const std::string target = site.text("cast_to", "TO_FLOAT");
  const ElementType other = target == "TO_INT64" ? int64 : string;
  site.out().type = Type::tensor(target == "TO_FLOAT" ? float32 : other, Dims{1, Dim::unknown()});
}

void zip_map(Site& site) {
  Type map = Type::holding(Type::Kind::map, Type::tensor(float32, std::nullopt));
  map.element = label_type(site);
  site.out().type = Type::holding(Type::Kind::sequence, map);
  site.out().length = samples(site);
}

constexpr Table<Rule> kMlRules{
    {{"Binarizer", "Imputer"}, like_input, kMl},
    {{"Normalizer", "Scaler"}, to_floats, kMl},
    {{"ArrayFeatureExtractor"}, extract_features, kMl},
    {{"CategoryMapper", "LabelEncoder"}, encode_labels, kMl},
    {{"OneHotEncoder"}, one_hot_encoder, kMl},
    {{"LinearClassifier", "SVMClassifier", "TreeEnsembleClassifier"}, classify, kMl},
    {{"LinearRegressor", "SVMRegressor", "TreeEnsemble", "TreeEnsembleRegressor"}, regress, kMl},
    {{"FeatureVectorizer"}, vectorize_features, kMl},
    {{"DictVectorizer"}, vectorize_map, kMl},
    {{"CastMap"}, cast_map, kMl},
    {{"ZipMap"}, zip_map, kMl},
};

}  // namespace

std::span<const Rule> ml_rules() { return kMlRules; }

}  // namespace tercel
