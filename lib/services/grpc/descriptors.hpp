#pragma once

#include <string>
#include <vector>

namespace hello::server::grpc {

/// A .proto file with one service, as reflection hands it out.
struct ProtoFile {
  std::string name;
  std::string service;               ///< With its package.
  std::vector<std::string> symbols;  ///< The full names of the service, its methods and its types.
  std::string descriptor;            ///< A serialised FileDescriptorProto.
};

ProtoFile echo_file();
ProtoFile health_file();

}  // namespace hello::server::grpc
