#include <filesystem>

#include "base/files.hpp"
#include "support/held_file.hpp"
#include "support/udp_device.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

/// Servers with folders of a module whose event is that of `notification`.
class Fleet : public testing::Test {
 protected:
  void SetUp() override {
    if (run({hello_program(), "--port=0", "--yang_dir=" + files_.path()}).err.find("HELLO_WITH_YANG") !=
        std::string::npos)
      GTEST_SKIP() << "built without libyang";
  }

  /// Returns the folder, whose module takes a text of at most `length` letters.
  std::string folder_for(const std::string& name, int length) const {
    std::filesystem::create_directory(files_.path(name));
    files_.write(
        name + "/m.yang",
        fmt::format("module m {{ namespace urn:m; prefix e; notification alarm {{ leaf id {{ type uint64; }}"
                    "leaf text {{ type string {{ length 0..{}; }} }} }} }}",
                    length));
    return files_.path(name);
  }

  /// The longest text, up to 4 letters, that passes from this address.
  static int longest_from(const HelloServer& server, const char* address) {
    const auto passes = [&](int length) {
      const std::string body = notification(1, "json", std::string(static_cast<std::size_t>(length), 'x'));
      return relay(server, body, "json", {"--interface", address}).status == 204;
    };
    int length = 0;
    while (length < 4 && passes(length + 1)) ++length;
    return length;
  }

  /// Starts a reload, and waits until the log has gained `line`.
  static bool reload(HelloServer& server, const std::string& line) {
    const std::size_t before = server.process().err().size();
    server.process().signal(SIGHUP);
    return eventually([&] { return server.process().err().find(line, before) != std::string::npos; });
  }

  /// Returns a flag for modules that do not finish loading while `held_` is open.
  std::string slow_modules() {
    const std::string folder = folder_for("slow", 1);
    held_ = hold_file(folder + "/m.yang");
    return "--yang_dir=" + folder;
  }

  TempFolder files_;
  Descriptor held_;
  std::string path_ = files_.path("records");
};

TEST_F(Fleet, TheNarrowestNetworkGivesTheModules) {
  const Arguments networks = {"--yang_invalid=refuse", "--yang_dir=127.0.0.0/30,::1=" + folder_for("wide", 2),
                              "--yang_dir=127.0.0.3=" + folder_for("narrow", 1)};
  const HelloServer server(Arguments{"--yang_dir=" + folder_for("a=b", 3)} + networks);
  EXPECT_EQ(longest_from(server, "127.0.0.3"), 1);
  EXPECT_EQ(longest_from(server, "127.0.0.2"), 2);
  EXPECT_EQ(longest_from(server, "127.0.0.4"), 3);
  EXPECT_EQ(longest_from(HelloServer(networks), "127.0.0.4"), 4);

  const Outcome twice = run({hello_program(), "--port=0", "--yang_dir=" + files_.path("wide"),
                             "--yang_dir=" + files_.path("narrow")});
  EXPECT_EQ(twice.status, 2);
  EXPECT_THAT(twice.err, HasSubstr("for the same devices"));
}

TEST_F(Fleet, SighupTakesNewModulesAndKeepsTheOldIfNoneLoads) {
  HelloServer server({"--yang_invalid=refuse", "--yang_dir=" + folder_for("yang", 1)});
  EXPECT_EQ(longest_from(server, "127.0.0.1"), 1);
  folder_for("yang", 2);
  ASSERT_TRUE(reload(server, "YANG modules loaded: 1."));
  EXPECT_EQ(longest_from(server, "127.0.0.1"), 2);
  files_.write("yang/m.yang", "module m {");
  ASSERT_TRUE(reload(server, "Keeping the old YANG modules"));
  EXPECT_EQ(longest_from(server, "127.0.0.1"), 2);
  EXPECT_EQ(run({hello_program(), "--port=0", "--yang_dir=" + files_.path("yang")}).status, 2);
}

TEST_F(Fleet, ReloadingLosesNothing) {
  HelloServer server({"--udp_port=0", "--sink=file:" + path_, "--yang_dir=" + folder_for("yang", 1)});
  const Device device(server);
  for (std::uint32_t id = 0; id < 500; ++id) {
    if (id % 50 == 0) server.process().signal(SIGHUP);
    device.send(datagram(id, notification(id)));
    if (id % 50 == 49) {
      ASSERT_TRUE(reaches(server, "accepted", id + 1));
    }
  }
  EXPECT_EQ(stored_ids(read_file(path_)).size(), 500);
}

TEST_F(Fleet, NotificationsWaitForTheirModules) {
  HelloServer server({"--udp_port=0", "--sink=file:" + path_, slow_modules()});
  const Device device(server);
  device.send(datagram(0, notification(0)));
  device.send(datagram(1, notification(1, "json", "too long")));
  std::jthread publisher([&] { EXPECT_EQ(relay(server, notification(2)).status, 204); });
  ASSERT_TRUE(eventually([&] {
    return server.curl("/metrics").body.find("hello_device_notifications_total{peer=\"127.0.0.1\"} 3") !=
           std::string::npos;
  }));
  EXPECT_EQ(read_file(path_), "");
  held_ = {};
  publisher.join();
  EXPECT_TRUE(reaches(server, "accepted", 1) && reaches(server, "marked", 1));
  EXPECT_THAT(stored_ids(read_file(path_)), testing::ElementsAre(0, 1, 2));
}

TEST_F(Fleet, StoppingBeforeTheModulesHaveLoadedStoresWhatWaits) {
  HelloServer server({"--udp_port=0", "--sink=file:" + path_, slow_modules()});
  Device(server).send(datagram(0, notification(0)));
  server.process().signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return read_file(path_).ends_with('\n'); }));
  EXPECT_THAT(parse_records(read_file(path_)).at(0).at("invalid").get<std::string>(),
              HasSubstr("not checked"));
  held_ = {};
}

}  // namespace
}  // namespace hello::e2e
