// How the generator reaches a server, and what it sends: docs/client.adoc.

#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <mutex>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kPassword = "tr0ub4dor";

std::string loopback(int port) {
  return "127.0.0.1:" + std::to_string(port);
}

void expect_valid(const LoadRun& outcome, int count) {
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome["/requests/valid"], count);
}

void expect_refusal(const Outcome& outcome, int status, const std::string& words) {
  EXPECT_EQ(outcome.status, status) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(words), Not(HasSubstr(kPassword))));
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

/// Answers 200, and keeps the bytes of each request. A chunked body must not hold its own end mark.
class RecordingServer {
 public:
  std::string url(const std::string& target = "/") const { return server_.url(target); }
  int port() const { return server_.port(); }
  int connections() const { return server_.connections(); }
  std::string take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, "");
  }

 private:
  void serve(RawSocket& socket) {
    for (RawResponse request; !(request = socket.read_message()).header.empty();) {
      if (request.header.find("chunked") != std::string::npos)
        request.body = socket.read_through("0\r\n\r\n");
      {
        const std::lock_guard lock(mutex_);
        requests_ += request.header + request.body;
      }
      socket.send("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
    }
  }

  std::mutex mutex_;
  std::string requests_;
  ScriptedServer server_{[this](RawSocket& socket) { serve(socket); }};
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
  EXPECT_THAT(server.take(), AllOf(HasSubstr("Host: shop.test\r\n"), Not(HasSubstr("Proxy"))));
  expect_valid(
      load({"http://shop.test/", "-n1", "-c1", proxy.flag(), "--connect_to=" + loopback(server.port())}), 1);
  EXPECT_THAT(server.take(), AllOf(HasSubstr("Host: shop.test\r\n"), Not(HasSubstr("Proxy"))));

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
      {{"--proxy="}, "--proxy: write it like"},
      {{"--connect_to="}, "--connect_to: write it like"},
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
    "$2" merge shard0.json shard1.json --json=merged.json >&2)";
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

TEST(Headers, ThoseThatAreTrueWork) {
  RecordingServer server;
  const auto sent = [&](const Arguments& flags) {
    expect_valid(load({server.url("/a?b"), "-n1", "-c1"}, flags), 1);
    return server.take();
  };
  EXPECT_THAT(sent({}), HasSubstr("\r\nUser-Agent: hello-performance/"));
  EXPECT_THAT(sent({"-H", "user-agent: mine"}), AllOf(HasSubstr("agent: mine\r\n"), Not(HasSubstr("hello"))));
  EXPECT_EQ(sent({"-H:authority: shop.test", "-H:method: DELETE", "-H:path: /a?b", "-H:scheme: http", "-H",
                  "content-length: 0\r", "-HUser-Agent:"}),
            "DELETE /a?b HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 0\r\n\r\n");
  EXPECT_THAT(sent({"--body=zoë", "-HContent-Length: 4"}),
              testing::EndsWith("plain\r\nContent-Length: 4\r\n\r\nzoë"));
  EXPECT_THAT(sent({"--body=hi", "-HTransfer-Encoding: chunked"}),
              testing::EndsWith("plain\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"));

  const TempFolder files;
  const std::string scenario = files.write("s.json", R"({"format": 1, "steps": [
    {"path": "/1", "body": "hi", "headers": {":method": "PUT", ":authority": "shop.test", ":path": "/1",
                                             ":scheme": "http", "Content-Length": "2", "Connection": "close"}},
    {"path": "/2", "body": "ho", "headers": {"Host": "b", "Transfer-Encoding": "chunked", "User-Agent": "",
                                             "Connection": "keep-alive"}}]})");
  const int before = server.connections();
  expect_valid(load({server.url(), "-n2", "-c1", "-HUser-Agent: mine", "--scenario=" + scenario}), 2);
  EXPECT_EQ(server.take(),
            "PUT /1 HTTP/1.1\r\nHost: shop.test\r\nUser-Agent: mine\r\nContent-Length: 2\r\nConnection: "
            "close\r\n\r\nhi"
            "POST /2 HTTP/1.1\r\nHost: b\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nho\r\n0\r\n\r\n");
  EXPECT_GE(server.connections() - before, 2);
}

TEST(Headers, ThoseThatAreFalseAreRefused) {
  const RecordingServer server;
  const TempFolder files;
  int count = 0;
  const auto step = [&](const std::string& members) {
    return "--scenario=" +
           files.write(std::to_string(++count),
                       R"({"format": 1, "variables": {"id": {"uuid": true}}, "steps": [{"path": "/", )" +
                           members + "}]}");
  };
  const std::pair<Arguments, std::string> mistakes[] = {
      {{"--body=zoë", "-HContent-Length: 3"}, "Content-Length says 3, but the body has 4 bytes"},
      {{"--payload_size=10", "-HContent-Length: 2000"}, "has 10 bytes"},
      {{"-HContent-Length: 0", "-HTransfer-Encoding: chunked"}, "contradict"},
      {{"-HTransfer-Encoding: gzip"}, "can only be chunked"},
      {{"-H:method: GET", "-MPUT"}, ":method says GET"},
      {{"-H:scheme: https"}, ":scheme says https"},
      {{"-H:path: /?password=" + kPassword}, ":path differs"},
      {{"-H:authority: a", "-HHost: b"}, "contradict"},
      {{"-H:status: 200"}, "but no :status"},
      {{step(R"("body": "hi", "headers": {"Content-Length": "3"})")}, "has 2 bytes"},
      {{step(R"("body": "${id}", "headers": {"Content-Length": "5"})")}, "leave out Content-Length"},
      {{step(R"("headers": {":path": "/other"})")}, ":path differs"},
      {{step(R"("headers": {"Proxy-Authorization": "x"})"), "--proxy=" + server.url()},
       "could reach the server"}};
  for (const auto& [flags, words] : mistakes) expect_refusal(load({server.url(), "-n1"}, flags), 2, words);
  EXPECT_EQ(server.connections(), 0);
}

TEST(Body, ComesFromStandardInput) {
  RecordingServer server;
  const std::string body("a\r\n\0\xff", 5);
  const Arguments flags{server.url(), "-n1", "-c1", "--body_file=-"};
  EXPECT_EQ(run(Arguments{performance_program()} + flags, body).status, 0);
  EXPECT_THAT(server.take(), testing::EndsWith("\r\n\r\n" + body));
  expect_refusal(run(Arguments{performance_program()} + flags), 2, "standard input is empty");

  const TempFolder files;
  const Outcome study = run(Arguments{"sh", "-c", R"(printf piped | "$@")", "sh", performance_program(),
                                      "study", "--vary=method=PUT,POST", "--out=" + files.path("out")} +
                            flags);
  EXPECT_EQ(study.status, 0) << study;
  EXPECT_THAT(server.take(), AllOf(HasSubstr("pipedPOST"), testing::EndsWith("piped")));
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
  expect_valid(outcome, 24);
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
