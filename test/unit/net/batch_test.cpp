#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <deque>
#include <filesystem>
#include <thread>

#include "../../tools/forbid_system_call.hpp"
#include "base/random.hpp"
#include "net/system_loop.hpp"
#include "net/transport.hpp"

namespace hello::net {
namespace {

using namespace std::chrono_literals;

/// A transport that echoes, and the far end of its socket, which the test reads and writes directly.
struct Echo final : Transport::Handler {
  explicit Echo(SystemLoop& loop) : transport(loop, *this) {
    int ends[2];
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    transport.accept(loop.adopt(Descriptor(ends[0])), nullptr);
    peer = Descriptor(ends[1]);
  }

  void on_secured() override {}
  std::size_t on_data(std::string_view bytes) override {
    transport.output().append(bytes);
    transport.flush_soon();
    if (after_echo) after_echo();
    return bytes.size();
  }
  void on_writable() override {}
  void on_end(const TransportEnd& how) override { end = how; }

  void ask(std::string_view bytes) const {
    ASSERT_EQ(::write(peer.get(), bytes.data(), bytes.size()), std::ssize(bytes));
  }
  std::string answer() const {
    std::string bytes(1 << 20, '\0');
    bytes.resize(std::max<ssize_t>(0, ::read(peer.get(), bytes.data(), bytes.size())));
    return bytes;
  }

  Transport transport;
  Descriptor peer;
  std::function<void()> after_echo;
  std::optional<TransportEnd> end;
};

class Batch : public testing::Test {
 protected:
  void open(std::size_t count) {
    while (echoes_.size() < count) echoes_.emplace_back(loop_);
    loop_.run_ready();
  }
  void ask_all(std::string_view bytes) {
    for (const Echo& echo : echoes_) echo.ask(bytes);
  }

  SystemLoop loop_;
  std::deque<Echo> echoes_;
};

TEST_F(Batch, UsesIoUringWhereverItIsAllowed) {
  // With no parameters, a kernel that allows the call answers EFAULT.
  const bool is_allowed = ::syscall(SYS_io_uring_setup, 1, nullptr) < 0 && errno == EFAULT;
  std::jthread([&] { EXPECT_EQ(BulkIo().has_ring(), is_allowed); }).join();
}

TEST_F(Batch, DoesWithoutARingThatMayBeMadeButNotUsed) {
  std::jthread([] {
    if (!forbid_system_call(SYS_io_uring_enter)) GTEST_SKIP() << "there is no seccomp, as under qemu-user";
    EXPECT_FALSE(BulkIo().has_ring());
  }).join();
}

TEST_F(Batch, ALoopOpensNoMoreDescriptorsThanAreSetAsideForIt) {
  const auto open_descriptors = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  const auto before = open_descriptors();
  SystemLoop loop;
  {
    const Echo first(loop);
    const Echo second(loop);
    loop.run_ready();
    first.ask("one");
    second.ask("two");
    loop.run_ready();
    EXPECT_EQ(first.answer() + second.answer(), "onetwo");
  }
  EXPECT_LE(static_cast<std::uint64_t>(open_descriptors() - before), SystemLoop::kOwnDescriptors);
}

TEST_F(Batch, EachSocketGetsItsOwnBytesWithinOneTurn) {
  open(3 * BulkIo::kMostTransfers + 1);
  Random random(1);
  std::vector<std::string> asked;
  const std::size_t sizes[] = {1, 2000, kUsualRead - 1, kUsualRead, kUsualRead + 1, 3 * kUsualRead};
  for (const Echo& echo : echoes_) echo.ask(asked.emplace_back(random.bytes(sizes[asked.size() % 6])));
  loop_.run_ready();
  for (std::size_t i = 0; i < echoes_.size(); ++i) {
    EXPECT_TRUE(echoes_[i].answer() == asked[i]) << i;
    EXPECT_EQ(echoes_[i].transport.bytes_written(), asked[i].size());
  }
}

TEST_F(Batch, OutputLeavesBeforeAClose) {
  open(4);
  for (Echo& echo : echoes_) echo.after_echo = [&echo] { echo.transport.close(); };
  ask_all("bye");
  loop_.run_ready();
  for (const Echo& echo : echoes_) EXPECT_EQ(echo.answer(), "bye");
}

TEST_F(Batch, BytesReadForATransportThatIsThenPausedComeWhenItResumes) {
  open(2);
  echoes_[0].after_echo = [&] { echoes_[1].transport.pause_reading(); };
  ask_all("kept");
  loop_.run_ready();
  EXPECT_EQ(echoes_[1].answer(), "");
  echoes_[1].transport.resume_reading();
  loop_.run_ready();
  EXPECT_EQ(echoes_[1].answer(), "kept");
}

TEST_F(Batch, ASocketThatTakesOverADescriptorGetsNoBytesOfTheOldOne) {
  open(2);
  echoes_[0].after_echo = [&] {
    echoes_[1].transport.close();
    echoes_.emplace_back(loop_);
  };
  ask_all("old");
  loop_.run_ready();
  loop_.run_ready();
  EXPECT_EQ(echoes_[2].transport.bytes_received(), 0U);
}

TEST_F(Batch, AFullSocketBecomesCongestedAndLosesNothing) {
  open(3);
  Random random(2);
  std::string asked;
  while (!echoes_[0].transport.congested()) {
    const std::string piece = random.bytes(3000);
    asked += piece;
    ask_all(piece);
    loop_.run_ready();
  }
  for (const Echo& echo : echoes_) {
    std::string answered;
    for (int turn = 0; turn < 100; ++turn, loop_.run_ready()) answered += echo.answer();
    EXPECT_TRUE(answered == asked);
  }
}

TEST_F(Batch, AFailedSendIsReported) {
  open(3);
  ask_all("lost");
  for (const Echo& echo : echoes_) ::shutdown(echo.peer.get(), SHUT_RD);
  for (Echo& echo : echoes_) echo.after_echo = [&echo] { echo.transport.pause_reading(); };
  loop_.run_ready();
  for (const Echo& echo : echoes_) EXPECT_EQ(echo.end.value_or(TransportEnd{}).error, EPIPE);
}

TEST_F(Batch, ASlowHandlersOutputDoesNotWaitForTheNextHandler) {
  open(3);
  std::string seen;
  echoes_[0].after_echo = [] { std::this_thread::sleep_for(1ms); };
  echoes_[1].after_echo = [&] { seen = echoes_[0].answer(); };
  ask_all("early");
  loop_.run_ready();
  EXPECT_EQ(seen, "early");
}

TEST_F(Batch, NothingIsHeldAfterAHandlerHasThrown) {
  open(2);
  echoes_[0].after_echo = [] { throw std::runtime_error("broken"); };
  ask_all("x");
  EXPECT_THROW(loop_.run_ready(), std::runtime_error);
  echoes_[1].transport.output().append("later");
  echoes_[1].transport.flush_soon();
  EXPECT_EQ(echoes_[1].answer(), "later");
}

}  // namespace
}  // namespace hello::net
