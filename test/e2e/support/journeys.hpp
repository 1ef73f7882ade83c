#pragma once

#include <gmock/gmock.h>

#include "support/hello_server.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {

/// The flag for a journey whose round has this body. `more` are other members of its table.
inline std::string round_flag(const TempFolder& files, const std::string& round,
                              const std::string& more = "") {
  return "--scenario=" +
         files.write("journey.lua", "return {round = function(user)\n" + round + "\nend, " + more + "}");
}

/// The member of a list such as `steps`, `figures` or `groups` that has this name. Throws if there is none.
inline nlohmann::json named(const nlohmann::json& list, const std::string& name) {
  for (const nlohmann::json& each : list) {
    if (each.at("name") == name) return each;
  }
  throw std::out_of_range("nothing is named " + name + " in " + list.dump().substr(0, 2000));
}

inline double valid_in_step(const LoadRun& run, const std::string& name) {
  return named(run.result.at("steps"), name).at("requests").at("valid");
}

class Journeys : public testing::Test {
 protected:
  LoadRun play(const std::string& round, const Arguments& flags, const std::string& more = "") {
    return load(server_.url_flags("/"), Arguments{round_flag(files_, round, more)} + flags);
  }

  TempFolder files_;
  HelloServer server_;
};

}  // namespace hello::e2e
