#pragma once

#include "json/node.hpp"
#include "workloads/scenario/scenario.hpp"

// The parts of `read_scenario`. Each throws a UsageError that names the node at fault.

namespace hello::load::scenario {

using json::Node;

/// The elements of an array, or else the node itself.
inline std::vector<Node> one_or_more(const Node& node, std::size_t limit) {
  return node.is_array() ? node.nonempty_elements(limit) : std::vector{node};
}

/// A scenario while it is being read.
struct Reader {
  const http::ClientRequest& common;
  const ReadContext& context;
  Scenario scenario;
  bool is_in_setup = false;

  /// The step that is being read.
  Step& step() { return scenario.steps.back(); }

  /// Returns its index.
  std::size_t add_slot(const Node& node, Slot slot);

  /// The slot that the current step means by `${name}`. Refuses a value that cannot stand in `place`.
  std::size_t resolve(std::string_view name, Place place);
  Template compile(const Node& node, std::string_view text, Place start) {
    const auto resolver = [this](std::string_view name, Place place) { return resolve(name, place); };
    return node.blame([&] { return Template(text, start, resolver); });
  }

  /// The bytes of the file that `node` names.
  std::string read_file(const Node& node) const;
};

/// `steps_json` is the text of all the steps, which says what columns of a CSV file are needed.
void read_variable(Reader& reader, const Node& variable, std::string_view steps_json);

/// Refuses a `unique` variable that has too few rows for the run. Call it after the steps have been read.
void check_enough_rows(const Reader& reader, const Node& variable, const Source& source);

/// A step's method, path or URL, headers and body.
void read_request(Reader& reader, const Node& node);
/// Its `path` or `url`. The origins that a `url` can lead to are added to the scenario's.
void read_target(Reader& reader, const Node& step);

// Each fills the current step's body, and returns its Content-Type.
std::string read_form(Reader& reader, const Node& form);
std::string read_multipart(Reader& reader, const Node& multipart);

// Each takes a member of the current step: `expect`, or one of `capture`.
void read_expectation(Reader& reader, const Node& node);
void read_capture(Reader& reader, const Node& node);

/// Refuses a name that templates could not use.
void check_name(const Node& node, std::string_view name);

}  // namespace hello::load::scenario
