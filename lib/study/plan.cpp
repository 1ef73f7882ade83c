#include "study/plan.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/flag_values.hpp"
#include "cli/option.hpp"
#include "cli/secrets.hpp"

namespace hello::study {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kServerPrefix = "server.";

std::optional<std::string> take_flag(Flags& flags, std::string_view name) {
  auto value = value_of(flags, name);
  std::erase_if(flags, [&](const Flag& flag) { return flag.name == name; });
  return value;
}

std::optional<LinkShape> take_link(Flags& flags) {
  const auto bandwidth = take_flag(flags, "bandwidth");
  const auto burst = take_flag(flags, "link_burst");
  const auto queue = take_flag(flags, "link_queue");
  require(bandwidth || !(burst || queue),
          "--link_burst and --link_queue shape a link, so they need --bandwidth");
  if (!bandwidth || iequals(*bandwidth, "none")) return std::nullopt;
  LinkShape shape{for_flag("bandwidth", [&] { return parse_bits(*bandwidth); })};
  if (burst) shape.burst_bits = for_flag("link_burst", [&] { return parse_bits(*burst); });
  if (queue && to_double(trim(*queue)).value_or(0) >= 1)
    throw UsageError(fmt::format("--link_queue: '{0}' needs a unit; write {0}ms or {0}s", trim(*queue)));
  if (queue) shape.queue = for_flag("link_queue", [&] { return parse_duration(*queue); });
  require(shape.bits_per_second >= 8'000 && shape.bits_per_second <= 100'000'000'000,
          "--bandwidth: it must be from 8kbit to 100gbit");
  require(shape.burst_bits >= 13'000 && shape.burst_bits <= 1'000'000'000,
          "--link_burst: it must be from 13kbit, which lets one full frame through, to 1gbit");
  require(shape.queue >= 1us && shape.queue <= 60s,
          "--link_queue: it must be from 1us to 60s; write it like 50ms");
  return shape;
}

/// Whether the run names its server, or else each of its groups does.
bool has_own_target(const Flags& flags) {
  const auto names_target = [&](const std::string& prefix) {
    return value_of(flags, prefix + "url") || value_of(flags, prefix + "target_host") ||
           value_of(flags, prefix + "target_port");
  };
  if (names_target("")) return true;
  std::vector<std::string> with;
  std::vector<std::string> without;
  for (const auto& [name, group] : flags) {
    if (name == "group") (names_target(group + ".") ? with : without).push_back(group);
  }
  if (with.empty() || without.empty()) return !with.empty();
  throw UsageError(
      fmt::format("the group '{}' has a URL and '{}' has none; give one to every group, or to none",
                  printable(with.front()), printable(without.front())));
}

/// Sorts the flags of a run by who they are for.
void distribute_flags(PlannedRun& run) {
  const auto is_for_hello = [](const Flag& flag) { return flag.name.starts_with(kServerPrefix); };
  for (const Flag& flag : run.flags) {
    if (is_for_hello(flag)) run.hello_flags.push_back({flag.name.substr(kServerPrefix.size()), flag.value});
  }
  std::erase_if(run.flags, is_for_hello);
  run.link = take_link(run.flags);
  if (value_of(run.flags, "url").value_or("").starts_with('/')) run.path = *take_flag(run.flags, "url");
  run.has_own_target = has_own_target(run.flags);
  if (run.has_own_target) {
    require(!run.link,
            "--bandwidth shapes the link to a server that the study starts, so it cannot go with a URL, "
            "--target_host or --target_port");
    require(!run.server,
            "--server names a server to start, so it cannot go with a URL, --target_host or --target_port; "
            "give just a path, such as /echo");
    require(run.path.empty(), "a bare path is for a server that the study starts; give a whole URL");
  } else {
    run.tls = for_flag("tls", [&] { return parse_switch(take_flag(run.flags, "tls").value_or("false")); });
    require(
        !value_of(run.flags, "server_pid") && !value_of(run.flags, "server_metrics"),
        "--server_pid and --server_metrics need a URL: a study watches the servers that it starts by itself");
    require(
        !value_of(run.flags, "unix_socket") && !value_of(run.flags, "connect_to"),
        "--unix_socket and --connect_to need a URL: without one, a study loads the server that it starts");
  }
  require(
      run.hello_flags.empty() || !(run.has_own_target || run.server),
      "--vary: server.FLAG is for the hello that the study starts, so it cannot go with a URL or --server");
  for (const char* name : {"address", "port", "port_file", "unix_socket"}) {
    require(!value_of(run.hello_flags, name),
            fmt::format("--vary: the study chooses server.{} itself", name));
  }
}

/// Values that differ only in a secret still need names of their own.
std::vector<std::string> shown_values(const Variation& variation) {
  std::vector<std::string> shown;
  for (const std::string& value : variation.values) {
    const std::string text = shown_value(variation.name, value);
    shown.push_back(text == value ? text : fmt::format("{} #{}", text, shown.size() + 1));
  }
  return shown;
}

void check_grid(const Study& study) {
  std::set<std::string> names;
  std::size_t runs = study.repeats * std::max<std::size_t>(1, study.servers.size());
  for (const Variation& variation : study.variations) {
    require(names.insert(variation.name).second,
            fmt::format("--vary: {} is varied twice; list all its values in one --vary",
                        printable(variation.name)));
    runs = std::min(runs * variation.values.size(), kMostRuns + 1);
  }
  require(runs <= kMostRuns,
          fmt::format("--vary and --repeat make more runs than the limit of {}", kMostRuns));
  names.clear();
  for (const ServerCommand& server : study.servers) {
    require(names.insert(server.name).second,
            fmt::format("--server: two are named '{}'", printable(server.name)));
  }
}

/// Replaces each run with `count` copies, and calls `apply(copy, number)` on them.
template <typename Apply>
void multiply(std::vector<PlannedRun>& runs, std::size_t count, const Apply& apply) {
  std::vector<PlannedRun> product;
  for (const PlannedRun& run : runs) {
    for (std::size_t i = 0; i < count; ++i) apply(product.emplace_back(run), i);
  }
  runs = std::move(product);
}

}  // namespace

std::optional<std::string> value_of(const Flags& flags, std::string_view name) {
  const auto last =
      std::find_if(flags.rbegin(), flags.rend(), [&](const Flag& flag) { return flag.name == name; });
  return last == flags.rend() ? std::nullopt : std::optional(last->value);
}

std::vector<std::string> as_arguments(const Flags& flags) {
  std::vector<std::string> arguments;
  const auto add_those_of = [&](const std::string& prefix) {
    for (const auto& [name, value] : flags) {
      if (name != "group" && name.substr(0, name.find('.') + 1) == prefix)
        arguments.push_back(fmt::format("--{}={}", name.substr(prefix.size()), value));
    }
  };
  add_those_of("");
  for (const auto& [name, value] : flags) {
    if (name != "group") continue;
    arguments.push_back("--group=" + value);
    add_those_of(value + ".");
  }
  return arguments;
}

Variation parse_variation(std::string_view text) {
  const bool has_values = text.find('=') != std::string_view::npos;
  std::string_view name = trim(take_until(text, '='));
  while (name.starts_with('-')) name.remove_prefix(1);
  require(has_values && !name.empty(), "write it like num_connections=10,100,1000");
  Variation variation{std::string(name), {""}};
  std::replace(variation.name.begin() + static_cast<std::ptrdiff_t>(name.find('.') + 1), variation.name.end(),
               '-', '_');
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      variation.values.emplace_back();
    } else {
      variation.values.back() += text.substr(i).starts_with("\\,") ? text[++i] : text[i];
    }
  }
  std::set<std::string> seen;
  for (std::string& value : variation.values) {
    value = std::string(trim(value));
    require(!value.empty(), fmt::format("{} has an empty value", printable(name)));
    require(seen.insert(value).second,
            fmt::format("{} has the value '{}' twice; --repeat runs a value again", printable(name),
                        printable(shown_value(variation.name, value))));
  }
  return variation;
}

ServerCommand parse_server_command(std::string_view text) {
  const std::string_view name = trim(take_until(text, '='));
  require(!name.empty() && name.find(" -") == std::string_view::npos &&
              text.find("{port}") != std::string_view::npos,
          "write NAME=COMMAND, with {port} where the command takes its port, like 'mine=./serve --listen "
          "{address}:{port}'");
  return {std::string(name), std::string(trim(text))};
}

std::vector<PlannedRun> plan_runs(const Study& study) {
  check_grid(study);
  std::vector<PlannedRun> runs{{.flags = study.flags}};
  multiply(runs, study.repeats,
           [](PlannedRun& run, std::size_t i) { run.place.repeat = static_cast<std::uint32_t>(i + 1); });
  for (const Variation& variation : study.variations) {
    const std::vector<std::string> shown = shown_values(variation);
    multiply(runs, shown.size(), [&](PlannedRun& run, std::size_t i) {
      run.flags.push_back({variation.name, variation.values[i]});
      run.place.varied.emplace_back(variation.name, shown[i]);
    });
  }
  if (!study.servers.empty()) {
    multiply(runs, study.servers.size(), [&](PlannedRun& run, std::size_t i) {
      run.server = study.servers[i];
      run.place.varied.emplace_back("server", run.server->name);
    });
  }
  for (PlannedRun& run : runs) distribute_flags(run);
  return runs;
}

}  // namespace hello::study
