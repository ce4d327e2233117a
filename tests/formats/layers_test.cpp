#include "formats/network/layers.h"

#include "support/graphs.h"

namespace tercel::test {
namespace {

TEST(Convolution, FusedBranchesEqualTheirSum) {
  for_seeds(4, [](Random& random) {
    const std::int64_t groups = random.integer(1, 2);
    const auto norm = [&] {
      return BatchNorm{noise(random, {4}), noise(random, {4}), noise(random, {4}), noise(random, {4}, 0.5), 1e-3F};
    };
    const std::array norms{norm(), norm(), norm()};
    std::array branches{
        Convolution{.weights = noise(random, {4, 4 / groups, 7, 5}), .padding = {3, 2}, .groups = groups},
        Convolution{noise(random, {4, 4 / groups, 3, 3}), noise(random, {4}), {1, 1}, {1, 1}, {1, 1}, groups},
        Convolution::identity(4, groups)};
    const Tensor input = noise(random, {1, 4, 6, 9});
    const Tensor expected = evaluate(
        input, [&](const Expr& x) { return norms[0](branches[0](x)) + norms[1](branches[1](x)) + norms[2](x); });

    for (std::size_t i = 0; i < branches.size(); ++i) branches[i].fold(norms[i]);
    branches[0].absorb(branches[1]);
    branches[0].absorb(branches[2]);
    expect_near(evaluate(input, branches[0]), expected, 1e-4F);
  });
}

TEST(Convolution, BranchesWithOtherCentresAreRefused) {
  Random random(0);
  Convolution large{.weights = noise(random, {2, 2, 3, 3})};
  EXPECT_THAT([&] { large.absorb({.weights = noise(random, {2, 2, 1, 1})}); },
              fails_with(ErrorKind::model, "cannot be added"));
}

}  // namespace
}  // namespace tercel::test
