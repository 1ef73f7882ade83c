// Each side of our WebSocket against implementations that we did not write.

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "base/random.hpp"
#include "support/journeys.hpp"
#include "support/load_run.hpp"
#include "support/nginx.hpp"
#include "support/scripted_server.hpp"
#include "support/websocket.hpp"

namespace hello::e2e {
namespace {

using boost::asio::ip::tcp;
using testing::HasSubstr;
using BeastStream = boost::beast::websocket::stream<tcp::socket, /*deflateSupported=*/false>;

Arguments python_peer(const Arguments& arguments) {
  return Arguments{"/usr/bin/python3", "-B", source_path("test/e2e/websocket_peer.py")} + arguments;
}

class WebSocketWithPython : public OverProtocols {
 protected:
  void SetUp() override {
    if (run({"/usr/bin/python3", "-c", "import websockets"}).status != 0)
      GTEST_SKIP() << "python3-websockets is not installed";
  }

  /// Loads the Python server with 20 messages on one connection.
  LoadRun load_python(const std::string& path, const Arguments& flags = {}) {
    const bool tls = GetParam().tls;
    if (!server_) {
      server_.emplace(
          python_peer(tls ? Arguments{"server", certificate("server.pem"), certificate("server.key")}
                          : Arguments{"server"}));
      EXPECT_TRUE(eventually([&] { return server_->out().ends_with('\n'); })) << server_->err();
    }
    const std::string port = std::to_string(std::stoi(server_->out()));
    return load(
        protocol_flags(GetParam()) + Arguments{(tls ? "wss://127.0.0.1:" : "ws://127.0.0.1:") + port + path},
        Arguments{"-c1", "-n20"} + flags);
  }

  LoadRun play_against_python(const std::string& round) {
    load_python("/");
    const TempFolder files;
    const std::string origin = (GetParam().tls ? "https://127.0.0.1:" : "http://127.0.0.1:") +
                               std::to_string(std::stoi(server_->out()));
    return load(protocol_flags(GetParam()), {origin, "--user_rate=1", "-d0.9s", round_flag(files, round)});
  }

  bool server_says(const std::string& line) {
    return eventually([&] { return server_->out().ends_with(line + "\n"); });
  }

  std::optional<Process> server_;
};
RUN_OVER_PROTOCOLS(WebSocketWithPython, kHttp1, kHttp1Tls);

TEST_P(WebSocketWithPython, AJourneyWaitsForItsReplyAmongPushesAndClosesWell) {
  const LoadRun run = play_against_python(R"(
    local socket = user:websocket{path = "/pushes", headers = {["Sec-WebSocket-Protocol"] = "chat"}}
    user:check("greeting", socket:receive() == "welcome")
    local long = string.rep("é", 100000)
    socket:send(long)
    user:check("echo", socket:receive{where = function(message) return not message:find("tick") end} == long)
    socket = user:websocket{path = "/fragments", headers = {["Sec-WebSocket-Protocol"] = "chat"}}
    socket:send("pieces")
    user:check("whole", socket:receive() == "pieces"))");
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_TRUE(server_says("closed 1000 chat str")) << server_->out();
}

TEST_P(WebSocketWithPython, AJourneyFailsIfItsSocketBrokeWhileItWasNotListening) {
  const LoadRun run = play_against_python(
      "local socket = user:websocket{path = '/breaks'} socket:send('a') socket:receive() user:think('0.5s')");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("a well-formed message"));
}

TEST_P(WebSocketWithPython, ItsClientGetsEchoesFromHello) {
  const HelloServer server({}, GetParam());
  const Outcome client = run(python_peer(Arguments{"client", as_websocket(server.url("/ws"))} +
                                         (GetParam().tls ? Arguments{certificate("ca.pem")} : Arguments{})));
  EXPECT_EQ(client.status, 0) << client;
  EXPECT_EQ(server.metric("hello_websocket_messages_total"), 9);
}

TEST_P(WebSocketWithPython, PerformanceLoadsItsServer) {
  EXPECT_EQ(
      load_python("/", {"--payload_size=70000", "--in_flight=4", "--fragment_size=30000"})["/requests/valid"],
      20);
  EXPECT_TRUE(server_says("closed 1000 None bytes")) << server_->out();
  const Arguments text = {"--message_type=text", "-H", "Sec-WebSocket-Protocol: other, chat"};
  EXPECT_EQ(load_python("/fragments", text)["/requests/valid"], 20);
  EXPECT_TRUE(server_says("closed 1000 chat str")) << server_->out();

  const LoadRun unknown = load_python("/", {"-H", "Sec-WebSocket-Protocol: other"});
  EXPECT_EQ(unknown.status, 3);
  EXPECT_THAT(unknown.err, HasSubstr("picks none of the offered subprotocols"));
}

TEST_P(WebSocketWithPython, GreetingsAndPushesAreNoReplies) {
  EXPECT_EQ(load_python("/greets")["/requests/valid"], 20);
  EXPECT_EQ(load_python("/upper", {"--body=grüß", "--expect_body_contains=GRÜSS"})["/requests/valid"], 20);
  EXPECT_EQ(load_python("/upper", {"--body=a", "--expect_body_contains=a"})["/errors/body_mismatch"], 20);
  const LoadRun pushed = load_python("/pushes");
  EXPECT_EQ(pushed["/requests/valid"], 20);
  EXPECT_TRUE(pushed.warns("unasked_messages"));
  const LoadRun ignored =
      load_python("/pushes", {"--body=hi", "--expect_body_contains=hi", "--ignore_messages=tick"});
  EXPECT_EQ(ignored["/requests/valid"], 20);
  EXPECT_FALSE(ignored.warns("unasked_messages"));
}

TEST_P(WebSocketWithPython, AFaultAfterTheLastReplyIsAFailureOfItsOwn) {
  // The only message is sent at the start, and the connection stays open until the window ends.
  for (const auto& [path, cause] : {std::pair{"/repeats", "duplicate"}, {"/breaks", "malformed"}}) {
    const LoadRun loaded = load_python(path, {"--rate=0.1", "-d2s"});
    EXPECT_EQ(loaded.status, 1) << loaded;
    EXPECT_EQ(loaded[std::string("/errors/") + cause], 1);
    EXPECT_EQ(loaded["/requests/valid"], 1);
    EXPECT_EQ(loaded["/requests/failed"], 1);
  }
}

TEST(WebSocketWithBeast, ItsClientGetsEchoesFromHello) {
  const HelloServer server;
  boost::asio::io_context context;
  BeastStream stream(context);
  stream.next_layer().connect(
      {boost::asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(server.port())});
  stream.next_layer().set_option(tcp::no_delay(true));
  stream.handshake("localhost", "/ws");
  std::string pongs;
  stream.control_callback([&](auto, auto payload) { pongs.append(payload.data(), payload.size()); });
  stream.binary(true);
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    const std::string message = random.bytes(random.below(std::uint64_t{2} << i % 18));
    const std::size_t cut = random.below(message.size() + 1);
    stream.write_some(/*fin=*/false, boost::asio::buffer(message.data(), cut));
    stream.ping("p");
    stream.write_some(/*fin=*/true, boost::asio::buffer(message.data() + cut, message.size() - cut));
    boost::beast::flat_buffer echo;
    stream.read(echo);
    ASSERT_TRUE(stream.got_binary() && boost::beast::buffers_to_string(echo.data()) == message) << i;
  }
  EXPECT_EQ(pongs, std::string(100, 'p'));
  stream.close(boost::beast::websocket::close_code::normal);
  EXPECT_EQ(stream.reason().code, 1000);
}

TEST(WebSocketWithBeast, ACloseWithAnErrorBetweenTwoMessagesIsAFailure) {
  const ScriptedServer server([](RawSocket& socket) {
    boost::asio::io_context context;
    BeastStream stream(context, tcp::v4(), dup(socket.descriptor()));
    boost::beast::error_code error;
    boost::beast::flat_buffer message;
    stream.accept(error);
    if (!error) stream.read(message, error);
    stream.binary(true);
    if (!error) stream.write(message.data(), error);
    if (!error) stream.close(boost::beast::websocket::close_code::internal_error, error);
  });
  const LoadRun run = load({as_websocket(server.url()), "-c1", "-n3", "--rate=4"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_GE(run["/errors/closed"], 2);
  EXPECT_THAT(run.out, HasSubstr("1011"));
  EXPECT_TRUE(run.result["statuses"].empty());
}

TEST(WebSocketWithBeast, PerformanceLoadsItsServer) {
  std::atomic<int> normal_closes = 0;
  const ScriptedServer server([&](RawSocket& socket) {
    boost::asio::io_context context;
    BeastStream stream(context, tcp::v4(), dup(socket.descriptor()));
    boost::beast::error_code error;
    stream.next_layer().set_option(tcp::no_delay(true));
    stream.accept(error);
    while (!error) {
      boost::beast::flat_buffer message;
      stream.read(message, error);
      stream.text(stream.got_text());
      if (!error) stream.write(message.data(), error);  // In fragments of 4 KiB.
    }
    if (stream.reason().code == 1000) ++normal_closes;
  });
  const Arguments target = {as_websocket(server.url()), "-c1", "-n4"};
  for (const char* size : {"0", "125", "126", "65535", "65536"}) {
    const LoadRun whole = load(target, {"--payload_size="s + size, "--in_flight=2"});
    EXPECT_EQ(whole["/requests/valid"], 4) << whole;
  }
  const LoadRun fresh = load(target, {"--message_type=text", "--fragment_size=7", "--nokeep_alive"});
  EXPECT_EQ(fresh["/requests/valid"], 4) << fresh;
  EXPECT_EQ(fresh["/connections/opened"], 1 + 4);
  EXPECT_TRUE(eventually([&] { return normal_closes == 5 + 1 + 4; })) << normal_closes;
}

TEST(WebSocketWithChromium, APageGetsEchoesFromHello) {
  REQUIRE_PROGRAM("chromium");
  const HelloServer server;
  const TempFolder files;
  const std::string page = files.write("page.html", R"(<meta charset="utf-8"><script>
    const socket = new WebSocket(location.hash.slice(1), ["chat"]);
    const bytes = Uint8Array.from({length: 300000}, (_, i) => i % 251);
    const seen = [];
    socket.binaryType = "arraybuffer";
    socket.onopen = () => { socket.send("grüß"); socket.send(bytes); };
    socket.onmessage = ({data}) => {
      seen.push(typeof data == "string" ? data == "grüß" : new Uint8Array(data).join() == bytes.join());
      if (seen.length == 2) socket.close(4002);
    };
    socket.onclose = (end) => console.log(`ended ${seen} ${socket.protocol} ${end.code} ${end.wasClean}`);
    </script>)");
  // The debugging port keeps a headless browser running once the page has loaded.
  Process browser({find_program("chromium"), "--headless", "--no-sandbox", "--disable-gpu",
                   "--disable-background-networking", "--no-proxy-server", "--enable-logging=stderr",
                   "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-port=0",
                   "--user-data-dir=" + files.path("profile"),
                   "file://" + page + "#" + as_websocket(server.url("/ws"))});
  eventually([&] { return browser.err().find("\"ended ") != std::string::npos; }, 120s);
  EXPECT_THAT(browser.err(), HasSubstr("\"ended true,true chat 4002 true\""));
}

TEST(WebSocketWithNginx, PassesThroughOnlyIfItForwardsTheUpgrade) {
  REQUIRE_PROGRAM("nginx");
  const HelloServer server;
  const std::string pass = "proxy_pass " + server.url("/ws") + "; proxy_http_version 1.1;";
  Nginx nginx(kHttp1Tls,
              "location /plain { " + pass + " } location /ws { " + pass +
                  " proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade; }");
  const LoadRun passed =
      load(websocket_flags(nginx), {"-c2", "-n100", "--in_flight=4", "--payload_size=20000"});
  EXPECT_EQ(passed["/requests/valid"], 100) << passed;
  EXPECT_EQ(server.metric("hello_websocket_messages_total"), 100);
  const LoadRun refused = load(websocket_flags(nginx, "/plain"), {"-c1", "-n1"});
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, testing::AllOf(HasSubstr("status 400"), HasSubstr("passes on Upgrade")));
}

}  // namespace
}  // namespace hello::e2e
