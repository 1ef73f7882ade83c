#include <hello/http_client.hpp>
#include <hello/server.hpp>
#include <iostream>

#if __has_include(<base/text.hpp>)
#error "a private header is visible"
#endif

int main() {
  hello::ServerOptions options;
  options.echo_request_lag = std::chrono::milliseconds(5);
  const hello::Server server(options);

  hello::HttpClient client(server.url());
  const hello::Response response = client.post("/echo", "ping");
  std::cout << response.status << ' ' << response.body << '\n';

  try {
    client.get("no slash");
  } catch (const hello::Error& error) {
    std::cout << error.what() << '\n';
  }
}
