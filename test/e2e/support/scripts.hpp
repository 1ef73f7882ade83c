#pragma once

#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {

inline const std::string kOkResponse = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

class Script : public testing::Test {
 protected:
  void SetUp() override {
    if (build_setting("HELLO_WITH_LUA") == "OFF") GTEST_SKIP() << "this build has no LuaJIT";
  }

  Arguments script(const std::string& text) const { return {"-s", folder.write("test.lua", text)}; }
  LoadRun play(const std::string& text, const Arguments& flags = {"-n5", "-c1"}) const {
    return load(script(text) + Arguments{server.url()}, flags);
  }

  TempFolder folder;
  ScriptedServer server{ScriptedServer::answering(kOkResponse)};
};

}  // namespace hello::e2e
