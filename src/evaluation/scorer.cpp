#include "evaluation/scorer.h"

namespace tercel {

std::unique_ptr<Scorer> make_scorer(const Exam& exam) {
  switch (exam.model.head.task) {
    case Task::classify: return make_class_scorer(exam);
    case Task::semantic: return make_semantic_scorer(exam);
    case Task::depth: return make_depth_scorer(exam);
    default: return make_object_scorer(exam);
  }
}

}  // namespace tercel
