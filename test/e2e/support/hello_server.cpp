#include "support/hello_server.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::e2e {
namespace {

Arguments tls_flags(Protocol protocol) {
  if (!protocol.tls) return {};
  return {"--tls_cert=" + certificate("server.pem"), "--tls_key=" + certificate("server.key")};
}

}  // namespace

Arguments protocol_flags(Protocol protocol) {
  Arguments flags;
  if (protocol.tls) flags.push_back("--ca_cert=" + certificate("ca.pem"));
  if (protocol.http2) flags.emplace_back("--http2");
  return flags;
}

std::string certificate(const std::string& name) {
  static const TempFolder kFolder;
  static const Outcome kMade = run({source_path("certs/make-certs"), "--out=" + kFolder.path()});
  if (kMade.status != 0) throw std::runtime_error(kMade.err);
  return kFolder.path(name);
}

HelloServer::HelloServer(const Arguments& flags, Protocol protocol, const Arguments& wrapper)
    : protocol_(protocol),
      process_(wrapper +
               Arguments{hello_program(), "--port=0", "--num_threads=2", "--sink=discard",
                         "--port_file=" + files_.path("port")} +
               tls_flags(protocol) + flags) {
  const auto listening = [this] { return std::filesystem::exists(files_.path("port")); };
  eventually([&] { return listening() || !process_.running(); });
  if (!listening()) throw std::runtime_error("hello did not start: " + process_.err());
  port_ = std::stoi(read_file(files_.path("port")));
}

HelloServer::~HelloServer() {
  if (stopped_) return;
  const Outcome outcome = stop();
  EXPECT_EQ(outcome.status, 0) << outcome;
}

Outcome HelloServer::stop(int signal) {
  stopped_ = true;
  process_.signal(SIGCONT);  // First, since it would hang LeakSanitizer's check at exit.
  process_.signal(signal);
  return process_.wait();
}

std::string HelloServer::url(const std::string& target) const {
  return (protocol_.tls ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(port_) + target;
}

CurlResponse HelloServer::curl(const std::string& target, const Arguments& options,
                               const std::optional<std::string>& body) const {
  const TempFolder files;
  Arguments command{"curl",
                    "-q",
                    "-sS",
                    "--noproxy",
                    "*",
                    "--max-time",
                    "60",
                    "--globoff",
                    "--path-as-is",
                    "-D",
                    files.write("header", ""),
                    "-o",
                    files.write("body", ""),
                    "-w",
                    "%{http_code}"};
  command.emplace_back(!protocol_.http2 ? "--http1.1"
                       : protocol_.tls  ? "--http2"
                                        : "--http2-prior-knowledge");
  if (protocol_.tls) command = command + Arguments{"--cacert", certificate("ca.pem")};
  if (body) command = command + Arguments{"--data-binary", "@" + files.write("request", *body)};
  const Outcome outcome = run(command + options + Arguments{url(target)});
  const std::string header = to_lower(read_file(files.path("header")));
  if (!header.empty()) {
    EXPECT_THAT(header, testing::StartsWith(protocol_.http2 ? "http/2" : "http/1.1"));
  }
  return {static_cast<int>(to_unsigned(outcome.out).value_or(0)), header, read_file(files.path("body")),
          outcome};
}

double HelloServer::metric(const std::string& sample, const Arguments& curl_options) const {
  const std::string page = curl("/metrics", curl_options).body;
  const std::size_t at = page.find("\n" + sample + " ");
  if (at == std::string::npos) throw std::runtime_error("no " + sample + " in: " + page);
  return std::stod(page.substr(at + sample.size() + 2));
}

RawSocket HelloServer::connect() const {
  return RawSocket(port_, !protocol_.tls ? "" : protocol_.http2 ? "h2" : "http/1.1");
}

Arguments HelloServer::target_flags() const {
  return Arguments{"--target_host=127.0.0.1", "--target_port=" + std::to_string(port_),
                   protocol_.tls ? "--tls" : "--notls"} +
         protocol_flags(protocol_);
}

Arguments HelloServer::url_flags(const std::string& target) const {
  return protocol_flags(protocol_) + Arguments{url(target)};
}

}  // namespace hello::e2e
