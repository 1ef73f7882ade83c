#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "notif/envelope.hpp"
#include "notif/xml_arena.hpp"
#include "notif/xml_handler.hpp"

namespace hello::notif {

/// The namespaces in scope, each as the name of the YANG module it stands for. Expat's own namespace mode
/// cannot be told of the one prefix that publishers leave undeclared.
class XmlNamespaces {
 public:
  struct Binding {
    std::string_view module;  ///< Empty if the prefix is not in scope.
    std::string_view uri;
  };

  explicit XmlNamespaces(XmlArena& arena) : arena_(arena), prefixes_(&arena), shadowed_(&arena) {}

  /// Takes in the declarations among `attributes`, and resolves `tag`. The module lasts as long as
  /// the arena. Throws a Refusal for an undeclared prefix.
  Name enter(std::string_view tag, XmlAttributes attributes);
  void leave();

  /// An empty `prefix` finds the default namespace.
  Binding find(std::string_view prefix) const;

 private:
  struct Shadowed {
    int depth;
    Binding* binding;
    Binding previous;
  };

  void declare(std::string_view attribute, std::string_view uri);
  Name resolve(std::string_view tag) const;

  XmlArena& arena_;
  int depth_ = 0;
  Binding default_;
  std::pmr::map<std::string_view, Binding> prefixes_;
  std::pmr::vector<Shadowed> shadowed_;
};

}  // namespace hello::notif
