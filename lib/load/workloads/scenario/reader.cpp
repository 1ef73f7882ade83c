#include <fmt/format.h>

#include <algorithm>

#include "base/flag_values.hpp"
#include "base/text.hpp"
#include "load/workloads/scenario/document.hpp"
#include "load/workloads/scenario/scenario.hpp"

namespace hello::load::scenario {
namespace {

constexpr std::size_t kMostSteps = 100;
constexpr std::size_t kMostRows = 100'000;
constexpr std::size_t kMostSlots = 1000;
constexpr std::int64_t kLargestNumber = 1'000'000'000'000'000;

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

/// With no declared type, the body's first character decides.
Place place_in_body(std::string_view content_type, std::string_view body) {
  const std::string type = to_lower(trim(take_until(content_type, ';')));
  const std::string_view start = type.empty() ? trim(body) : "";
  if (type.ends_with("json") || start.starts_with('{') || start.starts_with('[')) return Place::kJsonValue;
  if (type.ends_with("xml") || type.ends_with("html") || start.starts_with('<')) return Place::kXml;
  return type.ends_with("urlencoded") ? Place::kForm : Place::kText;
}

class Reader {
 public:
  explicit Reader(const http::ClientRequest& common) : common_(common) {}

  Scenario read(const Node& root) {
    const auto format = root.find("format");
    if (format && to_double(format->text()) != 1.0) format->fail("this version reads only format 1");
    root.allow_only({"format", "description", "order", "variables", "steps"});
    root.require("format", "1");
    if (const auto order = root.find("order")) {
      const std::string text = order->text();
      scenario_.is_mix = order->blame([&] { return parse_choice(text, {"sequence", "mix"}); }) == 1;
    }
    if (const auto variables = root.find("variables")) {
      for (const Node& variable : variables->members()) read_variable(variable);
    }
    for (const Node& step : root.require("steps", R"([{"path": "/"}])").elements(kMostSteps)) read_step(step);
    return std::move(scenario_);
  }

 private:
  std::size_t add_slot(const Node& node, const std::string& name, std::size_t source) {
    std::vector<Slot>& slots = scenario_.slots;
    if (!http::is_token(name)) node.fail("make the name of letters, digits and underscores");
    if (std::ranges::count(slots, name, &Slot::name) > 0) node.fail("this name is taken; choose another");
    if (slots.size() == kMostSlots) node.fail("past the limit of 1,000 variables, columns and captures");
    slots.push_back({name, source, {}});
    return slots.size() - 1;
  }

  void read_variable(const Node& node) {
    node.allow_only({"list", "range", "counter", "table"});
    if (node.members().size() != 1) node.fail("give exactly one of list, range, counter and table");
    const Node given = node.members().front();
    Source source;
    source.first_slot = scenario_.slots.size();
    if (given.name() == "table") {
      read_table(given, node.name(), source);
    } else {
      add_slot(node, node.name(), scenario_.sources.size());
    }
    if (given.name() == "list") {
      for (const Node& value : given.elements(kMostRows)) source.rows.push_back({value.text()});
    } else if (given.name() == "counter") {
      source.kind = Source::Kind::kCounter;
      source.least = given.integer(-kLargestNumber, kLargestNumber);
    } else if (given.name() == "range") {
      const std::vector<Node> ends = given.elements(kMostRows);
      if (ends.size() != 2) given.fail("write the least and the greatest value, like [1, 100]");
      source.kind = Source::Kind::kRange;
      source.least = ends[0].integer(-kLargestNumber, kLargestNumber);
      source.most = ends[1].integer(source.least, kLargestNumber);
    }
    scenario_.sources.push_back(std::move(source));
  }

  void read_table(const Node& table, const std::string& name, Source& source) {
    table.allow_only({"columns", "rows"});
    const std::vector<Node> columns = table.require("columns", R"(["id", "status"])").elements(kMostSlots);
    for (const Node& column : columns) add_slot(column, name + "." + column.text(), scenario_.sources.size());
    for (const Node& row : table.require("rows", "[[1, 200]]").elements(kMostRows)) {
      std::vector<std::string>& cells = source.rows.emplace_back();
      for (const Node& cell : row.elements(kMostSlots)) cells.push_back(cell.text());
      if (cells.size() != columns.size())
        row.fail(fmt::format("give {} values, one per column", columns.size()));
    }
  }

  std::size_t resolve(std::string_view name, Place place) {
    std::vector<Slot>& slots = scenario_.slots;
    const auto slot = std::ranges::find(slots, name, &Slot::name);
    if (slot == slots.end()) {
      std::vector<std::string_view> names;
      names.reserve(slots.size());
      for (const Slot& known : slots) names.push_back(known.name);
      throw UsageError(fmt::format("${{{}}} is no variable, column or earlier capture; {}",
                                   printable(name, 40), suggest(name, names)));
    }
    const auto index = static_cast<std::size_t>(slot - slots.begin());
    const bool is_new_place = slot->places.insert(place).second;
    step().is_fixed = false;
    if (slot->source == Slot::kCaptured) {
      step().needs.insert(index);
    } else if (is_new_place) {
      const Source& source = scenario_.sources[slot->source];
      for (std::size_t row = 0; row < source.rows.size(); ++row) {
        const std::string_view why = why_unsafe(source.rows[row][index - source.first_slot], place);
        if (why.empty()) continue;
        throw UsageError(fmt::format("value {} of ${{{}}} cannot stand here: {}", row + 1, name, why));
      }
    }
    return index;
  }

  Template compile(const Node& node, std::string_view text, Place start) {
    return node.blame([&] {
      return Template(text, start,
                      [this](std::string_view name, Place place) { return resolve(name, place); });
    });
  }

  static Template verbatim(std::string_view text) {
    std::string escaped;
    for (const char c : text) escaped += c == '{' && escaped.ends_with('$') ? "${" : std::string(1, c);
    return {escaped, Place::kText, nullptr};
  }

  void read_step(const Node& node) {
    node.allow_only({"name", "weight", "method", "path", "headers", "body", "json", "expect", "capture"});
    scenario_.steps.emplace_back();
    if (const auto weight = node.find("weight")) {
      if (!scenario_.is_mix) weight->fail(R"(a weight needs "order": "mix" at the top level)");
      step().weight = static_cast<std::uint64_t>(weight->integer(1, 1'000'000));
    }
    read_method(node);
    read_path(node.require("path", R"("/")"));
    read_content(node);
    if (const auto expect = node.find("expect")) read_expectation(*expect);
    if (step().statuses.empty()) step().statuses.emplace_back();
    if (const auto captures = node.find("capture")) {
      if (scenario_.is_mix) captures->fail(R"(a mix has no later steps; use "order": "sequence")");
      for (const Node& capture : captures->members()) read_capture(capture);
    }
    const auto name = node.find("name");
    step().name = name ? printable(name->text(), 80) : fmt::format("step {}", scenario_.steps.size());
    if (step().name.empty() || std::ranges::count(scenario_.steps, step().name, &Step::name) > 1)
      node.fail("give this step a name that no other has");
  }

  void read_method(const Node& node) {
    step().method = node.find("body") || node.find("json") ? "POST" : "GET";
    const auto method = node.find("method");
    if (!method) return;
    step().method = http::usual_spelling(trim(method->text()));
    if (!http::is_token(step().method)) method->fail("write a method like GET or POST");
  }

  void read_path(const Node& node) {
    std::string path(trim(node.text()));
    if (!path.starts_with('/')) node.fail("start the path with /, and give the server on the command line");
    std::string_view query = common_.target;
    std::string_view prefix = take_until(query, '?');
    while (prefix.ends_with('/')) prefix.remove_suffix(1);
    if (!query.empty()) path.append(path.find('?') == std::string::npos ? "?" : "&").append(query);
    step().target = compile(node, encode_path(std::string(prefix) + path), Place::kPath);
  }

  std::vector<Node> headers_of(const Node& node) {
    const auto headers = node.find("headers");
    std::vector<Node> fields = headers ? headers->members() : std::vector<Node>();
    for (const Node& field : fields) {
      if (!http::is_token(field.name())) field.fail("write a header's name without spaces or a colon");
      if (!http::is_field_value(field.text())) field.fail("remove the line break or control character");
    }
    return fields;
  }

  void read_content(const Node& node) {
    http::Headers own;
    for (const Node& field : headers_of(node)) {
      const std::string& name = field.name();
      if (iequals(name, "Content-Length") || iequals(name, "Transfer-Encoding") ||
          iequals(name, "Connection"))
        field.fail("leave it out: it follows from the body and from --keep_alive");
      if (own.find(name)) field.fail("this header is given twice; keep one");
      own.add(name, field.text());
      const Place place = iequals(name, "Cookie") ? Place::kCookie : Place::kHeader;
      step().headers.push_back({name, compile(field, trim(field.text()), place)});
    }
    for (std::size_t i = 0; i < common_.headers.size(); ++i) {
      const auto [name, value] = common_.headers[i];
      if (!own.find(name)) step().headers.push_back({std::string(name), verbatim(value)});
    }
    const std::string_view type =
        own.find("Content-Type").value_or(common_.headers.find("Content-Type").value_or(""));
    const auto body = node.find("body");
    if (const auto json = node.find("json")) {
      if (body) node.fail(R"(give "body" or "json", not both)");
      if (type.empty()) step().headers.push_back({"Content-Type", verbatim("application/json")});
      step().body = compile(*json, json->json(), Place::kJsonValue);
    }
    if (body) step().body = compile(*body, body->text(), place_in_body(type, body->text()));
  }

  void read_expectation(const Node& node) {
    node.allow_only({"status", "headers", "body", "body_contains"});
    step().checks_body = node.find("body") || node.find("body_contains");
    if (const auto status = node.find("status")) read_status(*status);
    for (const Node& field : headers_of(node))
      step().expected_headers.push_back({field.name(), compile(field, trim(field.text()), Place::kText)});
    if (const auto body = node.find("body"))
      step().expected_body = compile(*body, body->text(), Place::kText);
    if (const auto part = node.find("body_contains")) {
      if (part->text().empty()) part->fail("empty text would check nothing; leave it out");
      step().expected_text = compile(*part, part->text(), Place::kText);
    }
  }

  void read_status(const Node& node) {
    std::string text;
    for (const Node& item : node.is_array() ? node.elements(500) : std::vector<Node>{node}) {
      text.append(text.empty() ? "" : ",");
      text +=
          to_double(item.text()) ? std::to_string(item.integer(100, 599)) : std::string(trim(item.text()));
    }
    node.blame([&] {
      if (!text.starts_with("${") || !text.ends_with('}')) {
        step().statuses.emplace_back(text);
        return;
      }
      const std::size_t slot = resolve(trim(std::string_view(text).substr(2, text.size() - 3)), Place::kText);
      const std::size_t index = scenario_.slots[slot].source;
      if (index == Slot::kCaptured || scenario_.sources[index].rows.empty())
        throw UsageError("take a status from a list or a table's column");
      const Source& source = scenario_.sources[index];
      step().status_source = index;
      for (const auto& row : source.rows) step().statuses.emplace_back(row[slot - source.first_slot]);
    });
  }

  void read_capture(const Node& node) {
    node.allow_only({"json", "header", "cookie"});
    if (node.members().size() != 1) node.fail("give exactly one of json, header and cookie");
    const Node given = node.members().front();
    const auto from = static_cast<Capture::From>(parse_choice(given.name(), {"json", "header", "cookie"}));
    const std::string key = given.text();
    if (from == Capture::From::kJson && !key.empty() && !key.starts_with('/'))
      given.fail("write a JSON pointer, like /data/token");
    if (from != Capture::From::kJson && !http::is_token(key))
      given.fail("write a name without spaces or a colon");
    step().captures.push_back({from, key, add_slot(node, node.name(), Slot::kCaptured)});
  }

  Step& step() { return scenario_.steps.back(); }

  const http::ClientRequest& common_;
  Scenario scenario_;
};

}  // namespace

Scenario read_scenario(std::string_view text, const http::ClientRequest& common) {
  return Reader(common).read(Node::parse(text));
}

}  // namespace hello::load::scenario
