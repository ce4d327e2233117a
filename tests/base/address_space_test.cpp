#include "base/address_space.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

struct Cap {
  int resource;
  const char* counter;  // Its line in /proc/self/status.
};

/// Leaves the process 1 GiB more than it has mapped.
class UnderACap : public testing::TestWithParam<Cap> {
 protected:
  void SetUp() override {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != GetParam().counter;) {
    }
    std::size_t kibibytes = 0;
    status >> kibibytes;
    getrlimit(GetParam().resource, &before_);
    rlimit cap{1024 * (kibibytes + kMebibyte), before_.rlim_max};
    ASSERT_EQ(setrlimit(GetParam().resource, &cap), 0);
    getrlimit(GetParam().resource, &cap);
    if (cap.rlim_cur == RLIM_INFINITY) GTEST_SKIP() << "qemu ignores caps on memory";
  }
  void TearDown() override { setrlimit(GetParam().resource, &before_); }

 private:
  rlimit before_{};
};

TEST_P(UnderACap, RoomIsFoundUpToTheCapAndStacksCount) {
  EXPECT_NO_THROW(require_room(990 * kMebibyte));
  EXPECT_THAT([] { require_room(1100 * kMebibyte); }, fails_with(ErrorKind::limit, "less than 1100 MiB"));
  EXPECT_THAT([] { require_room(990 * kMebibyte, /*threads=*/200); }, fails_with(ErrorKind::limit, "out of memory"));
}

TEST_P(UnderACap, LookingForRoomTakesNoneFromOtherThreads) {
  constexpr std::size_t kMostOfTheRoom = 600 * kMebibyte;
  std::atomic<int> looks = 0;
  const std::jthread looker([&looks](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++looks) {
      try {
        require_room(kMostOfTheRoom);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the other thread has the room.
      }
    }
  });
  while (looks < 5000) {
    void* block = mmap(nullptr, kMostOfTheRoom, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(block, MAP_FAILED);
    munmap(block, kMostOfTheRoom);
  }
}

INSTANTIATE_TEST_SUITE_P(Memory, UnderACap, testing::Values(Cap{RLIMIT_AS, "VmSize:"}, Cap{RLIMIT_DATA, "VmData:"}));

}  // namespace
}  // namespace tercel::test
