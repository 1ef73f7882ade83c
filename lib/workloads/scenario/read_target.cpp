#include <fmt/format.h>

#include "base/text.hpp"
#include "workloads/scenario/reader.hpp"

namespace hello::load::scenario {
namespace {

/// Percent-encodes what a request line cannot hold, and leaves each `${name}` alone.
std::string encode_path(std::string_view path) {
  std::string out;
  bool in_name = false;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    in_name = c != '}' && (in_name || (out.ends_with("${") && !out.ends_with("$${")));
    out += !in_name && (byte <= ' ' || byte >= 0x7f || c == '#') ? fmt::format("%{:02X}", byte)
                                                                 : std::string(1, c);
  }
  return out;
}

void read_path(Reader& reader, const Node& node) {
  std::string path(trim(node.text()));
  if (!path.starts_with('/')) node.refuse("start the path with /, and give the server on the command line");
  http::add_query(path, http::query_of(reader.common.target));
  std::string_view prefix = http::path_of(reader.common.target);
  while (prefix.ends_with('/')) prefix.remove_suffix(1);
  reader.step().target = reader.compile(node, encode_path(std::string(prefix) + path), Place::kPath);
}

/// Adds the origin of `url`, if it has one.
void add_origin(Scenario& scenario, std::string_view url, const Node& node, const std::string& whose) {
  if (url.find("//") == std::string_view::npos && scenario.origins.resolve({0, "/"}, url)) return;
  try {
    const http::Url resolved = scenario.origins.resolve_anywhere({0, "/"}, url);
    if (!resolved.credentials.empty())
      throw UsageError("a name and password in it would not be sent; use a header");
    scenario.origins.add(resolved);
  } catch (const UsageError& error) {
    node.refuse(fmt::format("{} is no URL to load: {}", whose, error.what()));
  }
}

/// Adds the origins that a URL has with the file's own values: with each row of each table in turn.
void add_origins(Scenario& scenario, const Template& url, const Node& node) {
  Values values(scenario.slots.size());
  Random random(0);
  for (const Source& source : scenario.sources) source.draw(random, 0, values);
  std::string scratch;
  std::set<std::size_t> sources;
  for (const std::size_t slot : url.slots()) sources.insert(scenario.slots[slot].source.value_or(0));
  for (const std::size_t index : sources) {
    const Source& source = scenario.sources[index];
    for (std::size_t row = 0; row < source.table.rows(); ++row) {
      source.store_row(row, values);
      add_origin(scenario, url.render(values, scratch), node,
                 fmt::format("{} of ${{{}}} gives what", source.describe_row(row), source.name));
    }
  }
  add_origin(scenario, url.render(values, scratch), node, "this");
  constexpr std::uint64_t kSamples = 20;
  for (std::uint64_t number = 1; number <= kSamples; ++number) {
    for (const std::size_t index : sources) scenario.sources[index].draw(random, number, values);
    if (!scenario.origins.resolve({0, "/"}, url.render(values, scratch)))
      node.refuse(
          "take the scheme, host and port from one list or table, so that all are known before the run");
  }
}

/// In `https://api.example.com/${id}`, no capture can change the origin.
void add_origin_before_variables(Scenario& scenario, std::string_view url, const Node& node) {
  const std::string_view fixed = url.substr(0, url.find("${"));
  const std::size_t slashes = fixed.find("://");
  if (slashes == std::string_view::npos || fixed.find('/') < slashes) return;
  if (fixed.find_first_of("/?", slashes + 3) != std::string_view::npos)
    add_origin(scenario, fixed, node, "this");
}

void read_url(Reader& reader, const Node& node) {
  Scenario& scenario = reader.scenario;
  Step& step = reader.step();
  step.target = reader.compile(node, trim(node.text()), Place::kText);
  step.target_is_url = scenario.has_urls = true;
  step.is_fixed = false;
  add_origin_before_variables(scenario, trim(node.text()), node);
  // So far, `needs` has only the URL's captures. The last of those steps answers for where the URL leads.
  for (std::size_t i = scenario.steps.size(); i-- > 0;) {
    if (step.needs[i]) return scenario.steps[i].completes_urls.push_back(scenario.steps.size() - 1);
  }
  add_origins(scenario, step.target, node);
}

}  // namespace

void read_target(Reader& reader, const Node& step) {
  const std::optional<Node> target = step.at_most_one_of({"path", "url"});
  if (target && target->name() == "url") return read_url(reader, *target);
  read_path(reader, step.require("path", R"("/")"));
}

}  // namespace hello::load::scenario
