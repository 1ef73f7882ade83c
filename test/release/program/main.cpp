// Uses every name in the public headers of release 0.1. Its arguments are the files of a CA, a server's
// certificate and key, and a client's certificate and key.

#include <hello/error.hpp>
#include <hello/http_client.hpp>
#include <hello/server.hpp>
#include <iostream>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  if (argc != 6) return 2;

  // Initialised by position, so that a member which moves is noticed.
  const hello::ServerOptions serving{"127.0.0.1", 0, 2, 1ms, "", 1, argv[2], argv[3], "discard"};
  const hello::ClientOptions asking{true, 30s, 1000, argv[1], false, argv[4], argv[5]};
  std::cout << serving.address << ' ' << serving.port << ' ' << serving.num_threads << ' '
            << serving.echo_request_lag.count() << serving.fault << ' ' << serving.seed << ' ' << serving.sink
            << ' ' << (serving.tls_cert != serving.tls_key) << '\n';
  std::cout << asking.http2 << ' ' << asking.timeout.count() << ' ' << asking.max_response_size << ' '
            << asking.insecure << ' ' << asking.ca_cert.empty() << ' '
            << (asking.client_cert != asking.client_key) << '\n';

  hello::Server first(serving);
  hello::Server server(std::move(first));
  hello::HttpClient unmoved(server.url(), asking);
  hello::HttpClient client(std::move(unmoved));
  std::cout << (server.url() == "https://127.0.0.1:" + std::to_string(server.port())) << '\n';

  hello::Request request;
  request.method = "POST";
  request.target = "/echo";
  request.headers = hello::HeaderList{{"Accept", "*/*"}};
  request.body = "ping";
  const hello::Response response = client.send(request);
  std::cout << response.status << ' ' << response.body << ' ' << response.headers.empty() << ' '
            << response.header("CONTENT-LENGTH").value_or("none") << '\n';
  try {
    client.get("/bytes/1001");
  } catch (const hello::Error& error) {
    const std::runtime_error& base = error;
    std::cout << "too large " << (*base.what() != '\0') << '\n';
  }

  server = hello::Server();
  client = hello::HttpClient(server.url());
  std::cout << client.post("/echo", "a").body << client.post("/echo", "b", "text/plain").body << ' '
            << client.get("/").body;
}
