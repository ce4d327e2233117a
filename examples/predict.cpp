// Prints what a model finds in a picture, folder or video:
//
//   g++ -std=c++20 examples/predict.cpp -Iinclude -Lbuild/lib -ltercel -Wl,-rpath,"$PWD/build/lib" -o predict
//   ./predict best.onnx photos/

#include <tercel/tercel.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: predict MODEL SOURCE\n";
    return 2;
  }
  const auto model = tercel::Model::load(argv[1], {.performance = tercel::Performance::throughput});

  int status = 0;
  for (const tercel::Result& result : model.predict(argv[2], {.conf = 0.4F})) {
    if (result.error) {
      std::cerr << result.error->what() << '\n';
      status = 1;
      continue;
    }
    std::cout << result.path << '\n';
    for (const tercel::Detection& found : result.detections) {
      const tercel::Box& box = found.box;
      std::cout << "  " << model.names()[found.label] << ' ' << found.score << " at " << box.x1 << ' ' << box.y1 << ' '
                << box.x2 << ' ' << box.y2 << '\n';
    }
    for (const int label : result.top(1)) std::cout << "  " << model.names()[label] << '\n';
  }
  return status;
} catch (const tercel::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
