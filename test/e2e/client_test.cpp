// How the generator reaches a server: by proxy, by Unix socket, at other addresses, and with a key.

#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/client_checks.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/recording_server.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string loopback(int port) {
  return "127.0.0.1:" + std::to_string(port);
}

/// The real tinyproxy, which wants a password.
class Tinyproxy {
 public:
  explicit Tinyproxy(const std::string& more_settings = "")
      : process_(
            {find_program("tinyproxy"), "-d", "-c",
             files_.write("conf", "Port " + std::to_string(port_) + "\nListen 127.0.0.1\nBasicAuth ann " +
                                      kPassword + "\nLogLevel Connect\n" + more_settings)}) {
    EXPECT_TRUE(eventually([&] { return accepts_connections(port_); })) << process_.err();
  }

  std::string address() const { return loopback(port_); }
  std::string flag() const { return "--proxy=http://ann:" + kPassword + "@" + address(); }
  std::string log() const { return process_.out(); }

 private:
  TempFolder files_;
  int port_ = free_port();
  Process process_;
};

/// `hello` on a Unix socket, listening once constructed.
class SocketServer : public Process {
 public:
  explicit SocketServer(const std::string& path, const Arguments& flags = {})
      : Process(Arguments{hello_program(), "--num_threads=1", "--unix_socket=" + path} + flags) {
    EXPECT_TRUE(eventually([&] { return err().find("Listening") != std::string::npos; })) << err();
  }
};

class Reaching : public OverProtocols {
 protected:
  static std::string url(const std::string& host, const std::string& target = "/") {
    return (GetParam().tls ? "https://" : "http://") + host + target;
  }
};
RUN_OVER_ALL_PROTOCOLS(Reaching);

TEST_P(Reaching, ThroughARealProxy) {
  REQUIRE_PROGRAM("tinyproxy");
  const HelloServer server({}, GetParam());
  const Tinyproxy proxy;
  const bool tunnels = GetParam().tls || GetParam().http2;
  // When tinyproxy forwards, it closes after each response.
  const Arguments flags = server.target_flags() +
                          Arguments{proxy.flag(), "-c2", "-n6", tunnels ? "--keep_alive" : "--nokeep_alive"};
  const LoadRun echo = load(flags, {"--payload_size=100000", "--server_metrics=" + server.url("/metrics")});
  expect_valid(echo, 6);
  EXPECT_EQ(echo.result["config"]["proxy"], proxy.address());
  EXPECT_EQ(echo.result["connections"]["addresses"][proxy.address()], echo["/connections/opened"]);
  EXPECT_GT(echo["/server/peak_memory_bytes"], 0);
  EXPECT_THAT(echo.result.dump() + echo.out + echo.err,
              AllOf(Not(HasSubstr(kPassword)), Not(HasSubstr(to_base64("ann:" + kPassword)))));
  expect_valid(load(flags, {"--workload=publish"}), 6);
  EXPECT_THAT(proxy.log(), HasSubstr(tunnels ? "CONNECT " + loopback(server.port())
                                             : "GET " + server.url("/capabilities")));

  const Arguments anonymous = server.target_flags() + Arguments{"--proxy=" + proxy.address(), "-c1", "-n1"};
  expect_refusal(load(anonymous, {"--workload=publish"}), 3, "the proxy " + proxy.address() + " refused");
  const LoadRun refused = load(anonymous);
  EXPECT_EQ(refused.status, tunnels ? 3 : 1);
  EXPECT_THAT(refused.out + refused.err, AllOf(HasSubstr("proxy " + proxy.address()), HasSubstr("407")));
}

TEST_P(Reaching, AtAUnixSocket) {
  const TempFolder files;
  const std::string path = files.path("s");
  SocketServer server(path, GetParam().tls ? Arguments{"--tls_cert=" + certificate("server.pem"),
                                                       "--tls_key=" + certificate("server.key")}
                                           : Arguments{});
  const Arguments flags =
      protocol_flags(GetParam()) + Arguments{"--unix_socket=" + path, url("localhost"), "-c2", "-n8"};
  const LoadRun echo =
      load(flags, {"--payload_size=1MB", "--server_metrics=" + url("localhost", "/metrics")});
  expect_valid(echo, 8);
  EXPECT_EQ(echo["/traffic/payload_sent"], 8e6);
  EXPECT_EQ(echo.result["config"]["unix_socket"], path);
  EXPECT_THAT(echo.out, HasSubstr("unix:" + path + " (2 connections)"));
  expect_valid(load(flags, {"--workload=publish", "--nokeep_alive"}), 8);
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait().status, 0);
  expect_refusal(load(flags), 3, "unix:" + path + ": No such file");
}

TEST_P(Reaching, AnotherAddressWithChunkedBodiesAndAFinalDot) {
  const HelloServer server({}, GetParam());
  const Arguments flags =
      protocol_flags(GetParam()) + Arguments{"--connect_to=" + loopback(server.port()), "-c2", "-n8"};
  const LoadRun chunked =
      load(flags, {url("localhost."), "--payload_size=3MB", "--in_flight=2", "-H",
                   "Transfer-Encoding: chunked", "-H", "Connection: keep-alive", "-H", "TE: gzip"});
  expect_valid(chunked, 8);
  EXPECT_EQ(chunked.result["config"]["connect_to"], loopback(server.port()));
  if (GetParam().tls) expect_refusal(load(flags, {url("other.test")}), 3, "mismatch");
}

TEST(Proxy, ItsCredentialsNeverReachTheServer) {
  REQUIRE_PROGRAM("tinyproxy");
  RecordingServer server;
  const Tinyproxy proxy;
  // Forwarding would replace this Host, so the request goes through a tunnel, where nothing removes a header.
  expect_valid(load({server.url(), "-n1", "-c1", "--proxy=" + proxy.address(), "-H", "Host: shop.test", "-H",
                     "Proxy-Authorization: Basic " + to_base64("ann:" + kPassword)}),
               1);
  EXPECT_THAT(server.take_bytes(), AllOf(HasSubstr("Host: shop.test\r\n"), Not(HasSubstr("Proxy"))));
  expect_valid(
      load({"http://shop.test/", "-n1", "-c1", proxy.flag(), "--connect_to=" + loopback(server.port())}), 1);
  EXPECT_THAT(server.take_bytes(), AllOf(HasSubstr("Host: shop.test\r\n"), Not(HasSubstr("Proxy"))));

  const TempFolder files;
  const Outcome study = run({performance_program(), "study", "--out=" + files.path("out"), "-n1", "-c1",
                             server.url(), "--vary=proxy=ann:" + kPassword + "@" + proxy.address()});
  EXPECT_EQ(study.status, 0) << study;
  EXPECT_THAT(study.out + study.err, Not(HasSubstr(kPassword)));
  EXPECT_EQ(run({"grep", "-r", kPassword, files.path("out")}).status, 1);
}

TEST(Proxy, AFailureNamesIt) {
  REQUIRE_PROGRAM("tinyproxy");
  const Tinyproxy proxy("ConnectPort 443\n");
  const std::string url = "https://" + loopback(free_port()) + "/";
  expect_refusal(load({url, "-n1", proxy.flag()}), 3,
                 "the proxy " + proxy.address() + " refused CONNECT with status 403");
  const std::string nobody = loopback(free_port());
  expect_refusal(load({url, "-n1", "--proxy=" + nobody}), 3,
                 "through the proxy " + nobody + ": Connection refused");
  const std::pair<Arguments, std::string> mistakes[] = {
      {{"--proxy=socks5://ann:" + kPassword + "@" + nobody}, "only a proxy that is reached by http://"},
      {{"--proxy=ann:" + kPassword + "/x@" + nobody}, "percent-encoded"},
      {{"--proxy=" + nobody, "--unix_socket=s"}, "contradict"},
      {{"--proxy="}, "--proxy has an empty value"},
      {{"--connect_to=:"}, "--connect_to: write it like"},
      {{"--connect_to=a:1:b:2"}, "--connect_to: write it like HOST:PORT"},
      {{"--unix_socket=" + std::string(108, 's')}, "may have 107"}};
  for (const auto& [flags, words] : mistakes) expect_refusal(load({url, "-n1"}, flags), 2, words);
}

TEST(Addresses, ConnectionsSpreadOverThoseThatAnswer) {
  if (run({"unshare", "-Urnm", "true"}).status != 0) GTEST_SKIP() << "user namespaces are not allowed";
  const TempFolder files;
  files.write(
      "hosts",
      "::1 shop.test\n127.0.0.1 shop.test\n127.0.0.2 shop.test\n127.0.0.3 shop.test\n127.0.0.4 shop.test\n");
  files.write("host.conf", "multi on\n");
  // Nothing listens on ::1 or 127.0.0.4.
  const std::string script =
      R"(PATH=$PATH:/usr/sbin:/sbin; cd "$3"; ip link set lo up; mount --bind hosts /etc/hosts
    export RESOLV_HOST_CONF=host.conf
    for n in 1 2 3; do "$1" --num_threads=1 --address=127.0.0.$n --port_file=$n & pids="$pids $!"; done
    trap 'kill $pids; wait' EXIT
    until [ -s 1 -a -s 2 -a -s 3 ]; do kill -0 $pids; sleep 0.05; done
    "$2" -c30 -n60 --target_host=shop.test --json=all.json
    sed '/::1\|127.0.0.4/d' hosts >alive; cat alive >hosts
    for n in 0 1; do "$2" -c6 -t3 -n12 --target_host=shop.test --shard=$n/2 --json=shard$n.json >&2; done
    "$2" merge shard0.json shard1.json --json=merged.json >&2 || [ $? = 1 ])";
  const Outcome outcome = run(
      {"unshare", "-Urnm", "sh", "-ec", script, "sh", hello_program(), performance_program(), files.path()});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto addresses = [&](const char* name) {
    return nlohmann::json::parse(read_file(files.path(name)))["connections"]["addresses"];
  };
  const nlohmann::json all = addresses("all.json");
  EXPECT_EQ(all.size(), 3U) << all;
  for (const char* address : {"127.0.0.1:8080", "127.0.0.2:8080", "127.0.0.3:8080"}) {
    EXPECT_GE(all.value(address, 0), 5) << all;
    EXPECT_THAT(outcome.out, HasSubstr(address));
    EXPECT_EQ(addresses("merged.json").value(address, 0), 2);
  }
}

TEST(Keys, APassphraseComesFromAFile) {
  const TempFolder files;
  const auto encrypted = [&](const std::string& name, const Arguments& format) {
    EXPECT_EQ(run(Arguments{"openssl", "pkey", "-aes128", "-passout", "pass:" + kPassword, "-in",
                            certificate(name), "-out", files.path(name)} +
                  format)
                  .status,
              0);
    return files.path(name);
  };
  const std::string passphrase = files.write("passphrase", "\xEF\xBB\xBF" + kPassword + "\r\n");
  const HelloServer server(
      {"--tls_key=" + encrypted("server.key", {}), "--tls_key_passphrase_file=" + passphrase,
       "--tls_client_ca=" + certificate("ca.pem")},
      kHttp1Tls);
  const Arguments flags =
      server.target_flags() + Arguments{"-n1", "-c1", "--client_cert=" + certificate("client.pem"),
                                        "--client_key=" + encrypted("client.key", {"-traditional"})};
  expect_valid(load(flags, {"--client_key_passphrase_file=" + passphrase}), 1);
  expect_refusal(load(flags), 2,
                 "needs a passphrase; name a file that holds it with --client_key_passphrase_file");
  expect_refusal(load(flags, {"--client_key_passphrase_file=" + files.write("wrong", "wrong")}), 2,
                 "does not open");
}

TEST(UnixSocket, AFullListenQueueIsWaitedOut) {
  const TempFolder files;
  sockaddr_un address{.sun_family = AF_UNIX};
  files.path("s").copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(listener.get(), 0), 0);
  const std::jthread one_at_a_time([&] {
    for (int fd = 0; (fd = accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      RawSocket client{Descriptor(fd)};
      client.read_message();
      client.send("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    }
  });
  const LoadRun outcome =
      load({"--unix_socket=" + files.path("s"), "http://localhost/", "-c8", "-t1", "-n24"});
  shutdown(listener.get(), SHUT_RDWR);
  EXPECT_EQ(outcome["/requests/valid"], 24) << outcome;
  EXPECT_EQ(outcome["/connections/failed"], 0);
}

TEST(UnixSocket, HelloTakesOnlyAFreeOrStalePathAndRemovesItsOwn) {
  const TempFolder files;
  const std::string path = files.path("s");
  const auto start = [](const std::string& place) {
    return run({hello_program(), "--unix_socket=" + place});
  };
  expect_refusal(start(files.write("file", "keep")), 1, "not a socket");
  EXPECT_EQ(read_file(files.path("file")), "keep");
  expect_refusal(start(files.path("none/s")), 1, "folder of --unix_socket must exist");
  expect_refusal(start(std::string(108, 's')), 2, "may have 107");
  expect_refusal(run({hello_program(), "--unix_socket=" + path, "--port=0"}), 2, "contradict");

  SocketServer killed(path);
  expect_refusal(start(path), 1, "another program is listening");
  killed.signal(SIGKILL);
  killed.wait();
  ASSERT_TRUE(std::filesystem::is_socket(path));

  SocketServer replaced(path);
  std::filesystem::remove(path);
  SocketServer last(path, {"--sink=file:" + files.path("records")});
  replaced.signal(SIGTERM);
  EXPECT_EQ(replaced.wait().status, 0);
  EXPECT_EQ(
      run({"curl", "-qsf", "--noproxy", "*", "--unix-socket", path, "-dhi", "http://localhost/echo"}).out,
      "hi");
  expect_valid(load({"--unix_socket=" + path, "--workload=publish", "-n1", "-c1"}), 1);
  last.signal(SIGINT);
  EXPECT_EQ(last.wait().status, 0);
  EXPECT_FALSE(std::filesystem::exists(path));
  EXPECT_THAT(read_file(files.path("records")), HasSubstr(R"("peer":"unix")"));
}

}  // namespace
}  // namespace hello::e2e
