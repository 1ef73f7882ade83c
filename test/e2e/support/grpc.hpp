#pragma once

#include <string>

#include "support/hello_server.hpp"

namespace hello::e2e {

inline const std::string kGrpcEcho = "/hello.Echo/Echo";
inline const std::string kGrpcRepeat = "/hello.Echo/Repeat";
inline const std::string kGrpcHealth = "/grpc.health.v1.Health/";

inline std::string reflection_path(const std::string& version) {
  return "/grpc.reflection." + version + ".ServerReflection/ServerReflectionInfo";
}

/// For tests in which `performance` makes gRPC calls.
class Grpc : public testing::Test {
 protected:
  void SetUp() override {
    if (build_setting("HELLO_WITH_PROTOBUF") == "OFF") GTEST_SKIP() << "built without libprotobuf";
  }

  TempFolder files;
};

}  // namespace hello::e2e
