#include "support/scripted_server.hpp"

#include <sys/socket.h>

namespace hello::e2e {

ScriptedServer::ScriptedServer(Script script, Serves serves) : listener_(listen_on_free_port(port_)) {
  acceptor_ = std::jthread([this, script = std::move(script), serves] {
    const auto serve = [&](int fd) {
      RawSocket socket{Descriptor(fd)};
      try {
        script(socket);
      } catch (const std::runtime_error& error) {
        ADD_FAILURE() << "the scripted server: " << error.what();
      }
    };
    std::vector<std::jthread> threads;
    for (int fd = 0; (fd = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      ++connections_;
      if (serves == Serves::kOneAtATime) {
        serve(fd);
      } else {
        threads.emplace_back(serve, fd);
      }
    }
  });
}

ScriptedServer::~ScriptedServer() {
  shutdown(listener_.get(), SHUT_RDWR);
}

ScriptedServer::Script ScriptedServer::answering(const std::string& response) {
  return [response](RawSocket& socket) {
    while (!socket.read_message().header.empty()) socket.send(response);
  };
}

}  // namespace hello::e2e
