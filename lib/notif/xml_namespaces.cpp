#include "notif/xml_namespaces.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hello::notif {
namespace {

/// A module's name is repeated for each element that changes namespace, so a long one would let a small body
/// make a huge record.
constexpr std::size_t kMaxModuleLength = 100;

/// Only a schema can say for certain, but nearly every namespace ends in its module's name.
std::string_view module_of(std::string_view uri) {
  if (uri == "urn:ietf:params:xml:ns:netconf:notification:1.0") return kNotifModule;
  std::string_view module = uri.substr(0, uri.find_last_not_of(":/#") + 1);
  module.remove_prefix(module.find_last_of(":/") + 1);
  if (module.empty()) module = uri;
  if (module.size() > kMaxModuleLength) {
    std::size_t end = kMaxModuleLength;
    while ((module[end] & 0xc0) == 0x80) --end;
    module = module.substr(0, end);
  }
  return module;
}

}  // namespace

Name XmlNamespaces::enter(std::string_view tag, XmlAttributes attributes) {
  ++depth_;
  for (const auto& [name, value] : attributes) {
    if (declares_namespace(name)) declare(name, value);
  }
  for (const XmlAttribute& attribute : attributes) {
    if (!declares_namespace(attribute.name)) resolve(attribute.name);
  }
  return resolve(tag);
}

void XmlNamespaces::leave() {
  for (; !shadowed_.empty() && shadowed_.back().depth == depth_; shadowed_.pop_back()) {
    *shadowed_.back().binding = shadowed_.back().previous;
  }
  --depth_;
}

void XmlNamespaces::declare(std::string_view attribute, std::string_view uri) {
  Binding& binding = attribute == "xmlns" ? default_ : prefixes_[arena_.copy(Name::of(attribute).local)];
  shadowed_.push_back({depth_, &binding, binding});
  binding.uri = arena_.copy(trim(uri));
  binding.module = module_of(binding.uri);
}

XmlNamespaces::Binding XmlNamespaces::find(std::string_view prefix) const {
  if (prefix.empty()) return default_;
  const auto found = prefixes_.find(prefix);
  if (found != prefixes_.end() && !found->second.module.empty()) return found->second;
  if (prefix == kNotifModule) return {kNotifModule, {}};
  return {prefix == "xml" ? "xml" : "", {}};
}

Name XmlNamespaces::resolve(std::string_view tag) const {
  const auto [prefix, local] = Name::of(tag);
  if (local.size() == tag.size()) return {default_.module, local};
  if (prefix.empty() || local.empty() || local.find(':') != std::string_view::npos) {
    throw Refusal(fmt::format("malformed XML: \"{}\" is not a name with one prefix", printable(tag, 80)));
  }
  const std::string_view module = find(prefix).module;
  if (!module.empty()) return {module, local};
  throw Refusal(fmt::format("malformed XML: the prefix \"{}\" is not declared", printable(prefix, 80)));
}

}  // namespace hello::notif
