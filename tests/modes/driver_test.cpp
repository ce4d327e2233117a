// The driver, with sinks that only take notes.

#include "modes/driver.h"

#include <future>

#include "base/text.h"
#include "support/onnx_writer.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class NotingSink final : public Sink {
 public:
  NotingSink(std::string name, std::vector<std::string>& notes, std::size_t fails_at = SIZE_MAX)
      : name_(std::move(name)), notes_(notes), fails_at_(fails_at) {}

  Commit prepare(Delivery& delivery) override {
    const Result& result = delivery.result;
    if (result.input == fails_at_ && !result.error) throw std::runtime_error("no ink");
    return [this, &result] { note(result.error ? result.error->what() : std::to_string(result.input)); };
  }

  bool is_slow() const override { return true; }
  void close() override { note("closed"); }
  void finish(const Totals& totals) override { note(fmt::format("{} done", totals.pictures)); }

 private:
  void note(std::string_view text) {
    EXPECT_EQ(std::this_thread::get_id(), owner_);
    notes_.push_back(fmt::format("{} {}", name_, text));
  }

  std::string name_;
  std::vector<std::string>& notes_;
  std::size_t fails_at_;
  std::thread::id owner_ = std::this_thread::get_id();
};

Call call(const PredictOptions& options = {}) {
  return {Model::load(as_bytes(mean_color_model("1, 3, 32, 32").serialize())), {options}};
}

Image picture() { return Random(0).image({8, 8}, PixelFormat::bgr); }

TEST(Driver, SinksTakeEachResultInOrderAndFinishInReverse) {
  std::vector<std::string> notes;
  Sinks sinks;
  sinks.push_back(std::make_unique<NotingSink>("a", notes));
  sinks.push_back(std::make_unique<NotingSink>("b", notes, 1));
  const Totals totals = Driver(call(), std::vector(3, picture()), std::move(sinks)).run();
  const auto failure = HasSubstr("image1.jpg: its results cannot be saved: no ink");
  EXPECT_THAT(
      notes, ElementsAre("a 0", "b 0", failure, failure, "a 2", "b 2", "b closed", "a closed", "b 2 done", "a 2 done"));
  EXPECT_EQ(totals.failed_inputs, 1);
  EXPECT_TRUE(totals.is_complete);
}

TEST(Driver, SinksAreClosedAndNotFinishedWhenTheSourceThrows) {
  std::vector<std::string> notes;
  Sinks sinks;
  sinks.push_back(std::make_unique<NotingSink>("a", notes));
  Driver driver(call(), []() -> std::optional<Input> { throw std::runtime_error("mine"); }, std::move(sinks));
  EXPECT_THROW(driver.run(), std::runtime_error);
  EXPECT_THAT(notes, ElementsAre("a closed"));
}

TEST(Driver, AStopEndsTheWaitForARequestThatAnotherCallHolds) {
  const std::stop_source stop;
  const Call waiting = call({.stop = stop.get_token()});
  const std::shared_ptr<Request> only = waiting.first().network->program().acquire({1, 3, 32, 32});
  auto run = std::async(std::launch::async, [&] { return Driver(waiting, picture(), {}).run(); });
  EXPECT_EQ(run.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  stop.request_stop();
  const Totals totals = run.get();
  EXPECT_EQ(totals.pictures, 0);
  EXPECT_FALSE(totals.is_complete);
}

}  // namespace
}  // namespace tercel::test
