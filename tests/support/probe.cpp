// tercel_probe pixels bgr|gray|bands SOURCE
// tercel_probe pages bgr|bgra FILE...
// tercel_probe tensor FIT WIDTH HEIGHT SOURCE [FILTER]
// tercel_probe masks MODEL BACKEND usual|square plain|retina SOURCE
// tercel_probe forward MODEL BACKEND FLOATS SIZE...
// tercel_probe shapes FILE...
//
// `shapes` replaces each ONNX file with its annotated form, and prints a line of its stops or its error.
// `forward` reads the input's floats from a file, and writes those of the first output.
// Otherwise, for each picture or mask it writes a line "height width channels path" and then that many bytes.
// A picture that cannot be read gives "0 0 0 path<tab>cause".

#include <algorithm>
#include <iostream>

#include "backends/compile.h"
#include "base/limits.h"
#include "base/pixels.h"
#include "base/text.h"
#include "formats/metadata.h"
#include "media/frames.h"
#include "media/picture.h"
#include "preprocess/preprocess.h"
#include "tercel/model.h"
#include "tercel/shapes.h"

namespace tercel {
namespace {

void write(const Image& image, const std::string& path) {
  std::cout << image.height() << ' ' << image.width() << ' ' << image.channels() << ' ' << path << '\n';
  for (int y = 0; y < image.height(); ++y) {
    std::cout.write(reinterpret_cast<const char*>(image.row(y)), std::streamsize{image.width()} * image.channels());
  }
}

void write_each(const std::string& source, PixelFormat format, auto transform) {
  FrameReader frames([inputs = Source(source)]() mutable { return inputs.next(); }, {.format = format});
  while (const std::optional<Frame> frame = frames.next()) {
    try {
      write(transform(frame->decode()), frame->path);
    } catch (const Error& error) {
      std::cout << "0 0 0 " << frame->path << '\t' << error.what() << '\n';
    }
  }
}

template <class Enum>
Enum named(std::string_view name, std::span<const std::string_view> names) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

PixelFormat format_named(const std::string& name) {
  if (name == "gray") return PixelFormat::gray;
  if (name == "bands") return PixelFormat::bands;
  return name == "bgra" ? PixelFormat::bgra : PixelFormat::bgr;
}

void write_pages(const std::string& file, PixelFormat format) {
  const Bytes bytes = File::open(file, ErrorKind::input).read(limits::kPictureBytes);
  const int count = pages_of(bytes).count;
  for (int page = 0; page < count; ++page) {
    try {
      write(decode_page(bytes, format, page), file);
    } catch (const Error& error) {
      std::cout << "0 0 0 " << file << '\t' << error.what() << '\n';
    }
  }
}

Image model_input(const Image& image, const Recipe& recipe) {
  const Size size = recipe.size;
  Image input(size, PixelFormat::rgb);
  preprocess(image, recipe, plan_input(recipe, image.size()),
             Tensor(recipe.type, {size.height, size.width, 3}, input.mutable_row(0)));
  return input;
}

Image dense(const Mask& mask) {
  Image image(mask.canvas(), PixelFormat::gray);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) image.mutable_row(y)[x] = mask.at(x, y) ? 1 : 0;
  }
  return image;
}

void annotate_in_place(const std::string& file) {
  try {
    const InferredShapes inferred = infer_shapes(File::open(file, ErrorKind::model).read(limits::kPictureBytes));
    File::create(file).write(as_text(inferred.model));
    std::cout << (inferred.stops.empty() ? "" : printable(inferred.stops.front())) << '\n';
  } catch (const Error& error) {
    std::cout << "error: " << printable(error.what()) << '\n';
  }
}

void forward(const std::vector<std::string>& words) {
  const ModelFile file = open_model(words.at(1));
  const CompileOptions options{.device = DeviceName::parse("cpu")};
  const auto program = compile(file, named_backend(words.at(2)), options, std::nullopt);
  Shape shape;
  for (const std::string& size : std::span(words).subspan(4)) shape.push_back(std::stoi(size));
  const std::unique_ptr<Request> request = program->create_request();
  const Tensor input = request->input(0, shape);
  std::ranges::copy(File::open(words.at(3), ErrorKind::input).head(input.byte_size()),
                    static_cast<std::uint8_t*>(input.data()));
  const Tensor output = request->run().at(0);
  std::cout.write(static_cast<const char*>(output.data()), static_cast<std::streamsize>(output.byte_size()));
}

void run(const std::vector<std::string>& words) {
  if (words.at(0) == "shapes") {
    std::for_each(words.begin() + 1, words.end(), annotate_in_place);
  } else if (words.at(0) == "forward") {
    forward(words);
  } else if (words.at(0) == "pixels") {
    write_each(words.at(2), format_named(words.at(1)), std::identity());
  } else if (words.at(0) == "pages") {
    for (const std::string& file : std::span(words).subspan(2)) write_pages(file, format_named(words.at(1)));
  } else if (words.at(0) == "tensor") {
    Recipe recipe{.fit = named<Fit>(words.at(1), kFitNames),
                  .size = {std::stoi(words.at(2)), std::stoi(words.at(3))},
                  .layout = TensorLayout::nhwc,
                  .type = ElementType::uint8};
    if (words.size() > 5) recipe.resampling.filter = named<Filter>(words[5], kFilterNames);
    write_each(words.at(4), PixelFormat::bgr, [&](const Image& image) { return model_input(image, recipe); });
  } else {
    const Model model = Model::load(words.at(1), {.backend = words.at(2), .performance = Performance::throughput});
    PredictOptions options{.retina_masks = words.at(4) == "retina"};
    if (words.at(3) == "square") options.rect = false;
    for (const Result& result : model.predict(words.at(5), options)) {
      for (const Detection& found : result.detections) write(dense(found.mask.value_or(Mask())), result.path);
    }
  }
}

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) {
  try {
    tercel::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
