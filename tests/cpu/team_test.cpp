#include "cpu/team.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <latch>

#include "base/error.h"
#include "cpu/arena.h"

namespace tercel::cpu {
namespace {

/// Whether each task of many loops ran once, and no member ran two at a time.
bool shares_out(int threads) {
  Team team(threads);
  std::vector<int> runs(97);
  std::vector<int> by_member(team.size());
  for (Extent count = 0; count <= std::ssize(runs); ++count) {
    team.for_each(count, [&](Extent index, int member) {
      ++runs[runs.size() - 1 - index];
      ++by_member.at(member);
    });
  }
  int expected = 0;
  return std::ranges::all_of(runs, [&](int count) { return count == ++expected; }) &&
         std::reduce(by_member.begin(), by_member.end()) == 97 * 98 / 2;
}

/// It returns only if all members work at once.
void meet(Team& team) {
  std::latch all(team.size());
  team.for_each(team.size(), [&](Extent /*index*/, int /*member*/) { all.arrive_and_wait(); });
}

TEST(Team, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 7, 64}) EXPECT_TRUE(shares_out(threads)) << threads;
}

TEST(Team, SharesThePoolWithOthers) {
  std::vector<std::future<bool>> teams(4);
  for (auto& team : teams) team = std::async(std::launch::async, shares_out, 3);
  for (auto& team : teams) EXPECT_TRUE(team.get());
}

TEST(Team, WakesHelpersThatHaveFallenAsleep) {
  Team team(3);
  ASSERT_EQ(team.size(), 3);
  meet(team);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  meet(team);
}

TEST(Team, PassesOnWhatATaskThrowsAndGoesOn) {
  Team team(3);
  const auto fail_once = [](Extent index, int /*member*/) {
    if (index == 20) fail(ErrorKind::limit, "too large");
  };
  EXPECT_THROW(team.for_each(30, fail_once), Error);
  meet(team);
}

TEST(Fork, LeavesTheChildWithHelpersOfItsOwn) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "GCC 12's AddressSanitizer does not take its locks around a fork, so a child can wait for ever";
#endif
  ASSERT_TRUE(shares_out(3));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // So that a hang fails the test.
    Team team(3);
    meet(team);
    _exit(team.size());
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 3);
}

TEST(Arena, KeepsLiveTensorsApartAlsoPastItsEnd) {
  Arena arena;
  for (int round = 0; round < 2; ++round) {
    std::vector<Tensor> live;
    for (const Extent size : {100, 0, 30 << 20, 7, 20 << 20, 64}) {
      live.push_back(arena.make(ElementType::uint8, {size}));
      std::ranges::fill(live.back().elements<std::uint8_t>(), size % 251);
      if (size == 7) live.erase(live.begin());
    }
    for (const Tensor& tensor : live)
      EXPECT_EQ(std::ranges::count(tensor.elements<std::uint8_t>(), tensor.count() % 251), tensor.count());
  }
}

}  // namespace

}  // namespace tercel::cpu
