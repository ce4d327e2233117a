// Prints what a model finds in a picture, folder or video:
//
//   cc examples/predict.c $(pkg-config --cflags --libs tercel) -o predict
//   ./predict best.onnx photos/

#include <stdio.h>
#include <tercel/c_api.h>

static int report(tercel_error* error, int status) {
  fprintf(stderr, "%s\n", tercel_error_message(error));
  tercel_error_free(error);
  return status;
}

static void print(const tercel_model* model, const tercel_result* result) {
  printf("%s\n", tercel_result_path(result));
  for (size_t i = 0; i < tercel_result_count(result); ++i) {
    const tercel_detection* found = tercel_result_detection(result, i);
    printf("  %s %g at %g %g %g %g\n", tercel_model_class_name(model, found->label), found->score, found->box[0],
           found->box[1], found->box[2], found->box[3]);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("Usage: predict MODEL SOURCE\n", stderr);
    return 2;
  }
  tercel_model* model = NULL;
  tercel_error* error = tercel_model_load(argv[1], (const char*[]){"performance=throughput", NULL}, &model);
  if (error) return report(error, 2);

  tercel_results* results = NULL;
  error = tercel_predict(model, argv[2], (const char*[]){"conf=0.4", NULL}, &results);
  int status = error ? report(error, 2) : 0;
  while (results) {
    tercel_result* result = NULL;
    error = tercel_results_next(results, &result);
    if (error) {
      status = report(error, 1);  // This input failed, and the others go on.
      continue;
    }
    if (!result) break;
    print(model, result);
    tercel_result_free(result);
  }
  tercel_results_free(results);
  tercel_model_free(model);
  return status;
}
