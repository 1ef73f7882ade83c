#include "services/stubs/json_path.hpp"

#include <unordered_set>

namespace hello::server::stubs {
namespace {

void descend(const JsonPath::Step& step, const json::Value& node, Subject& root,
             std::unordered_set<const json::Value*>& seen, JsonPath::Nodes& selected) {
  if (!node.is_structured() || !seen.insert(&node).second) return;
  step.select(node, root, selected);
  for (const json::Value& item : node.items) descend(step, item, root, seen, selected);
}

}  // namespace

JsonPath::Nodes JsonPath::select(const json::Value& start, Subject& root, json::Value& length) const {
  Nodes nodes{&start};
  for (const Step& step : steps) {
    Nodes selected;
    std::unordered_set<const json::Value*> seen;
    for (const json::Value* node : nodes) {
      root.allowance.spend_on(*node);
      step.descends ? descend(step, *node, root, seen, selected) : step.select(*node, root, selected);
    }
    // A value that was reached in two ways would double the work of every later step.
    seen.clear();
    if (selected.size() > 1)
      std::erase_if(selected, [&](const json::Value* node) { return !seen.insert(node).second; });
    nodes = std::move(selected);
  }
  if (!ends_in_length || nodes.empty()) return nodes;
  if (!nodes.front()->is_structured()) return {};
  length = json::integer(std::ssize(nodes.front()->items));
  return {&length};
}

}  // namespace hello::server::stubs
