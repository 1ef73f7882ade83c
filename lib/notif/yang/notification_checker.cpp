#if HELLO_WITH_YANG

#include "notif/yang/notification_checker.hpp"

#include <fmt/format.h>

#include "notif/yang/data_checker.hpp"
#include "notif/yang/updates.hpp"

namespace hello::notif::yang {
namespace {

/// Bytes that libyang takes for one node, with its entries in a hash table or two.
constexpr std::size_t kLibyangNodeSize = 320;

class NotificationChecker {
 public:
  NotificationChecker(const Modules& modules, const Schema::Input& input, std::string& event_module,
                      MemoryAccount& account)
      : modules_(modules), input_(input), event_module_(event_module), account_(account), out_(account) {
    out_.protocol_override = UpdateChecker{modules, input.encoding, out_, account};
  }

  std::string run(const DataNode& document) {
    write_envelope(document, Role::kDocument, "");
    if (constrained_event_ != nullptr) check_constraints(*constrained_event_);
    return out_.take();
  }

 private:
  /// `node` is the document, the envelope, or the envelope's contents.
  void write_envelope(const DataNode& node, Role role, std::string_view module) {
    out_.write("{");
    out_.own_annotations(node);
    for (const DataNode* child = node.first_child; child != nullptr; child = child->next) {
      const Role child_role = envelope_.member(role, child->name);
      if (child_role == Role::kEvent || child_role == Role::kSubscriptionEvent) {
        check_event(*child, node, child_role == Role::kSubscriptionEvent);
      } else if (Envelope::looks_into(child_role)) {
        out_.key(child->name, module);
        write_envelope(*child, child_role, child->name.module.empty() ? module : child->name.module);
        out_.write(",");
      } else {
        out_.unchecked_members({&child, 1}, node, module, /*is_protocol=*/true);
      }
    }
    out_.close('}');
  }

  void check_event(const DataNode& event, const DataNode& holder, bool is_subscription_event) {
    event_module_ = event.name.module;
    const DataNode* const nodes[] = {&event};
    // Users supply the modules of their data, and seldom those that carry it.
    if (is_subscription_event && modules_.find_module(event.name.module) == nullptr) {
      out_.key(event.name, "");
      if (event.first_child == nullptr) return out_.write("{},");
      out_.unchecked_value(event, event.name.module, /*is_protocol=*/true);
      return out_.write(",");
    }
    rules_.allows_extensions = is_subscription_event;
    DataChecker checker(modules_, input_.encoding, rules_, out_, account_);
    checker.check_members(nodes, holder, nullptr, "");
    if (checker.notification() == nullptr) checker.refuse("they define it as data, not as a notification");
    if (checker.has_foreign_identity()) return;
    if (modules_.constraints().apply_to(*checker.notification())) constrained_event_ = &event;
  }

  /// Has libyang evaluate the event's XPath constraints, if that will not take too long.
  void check_constraints(const DataNode& event) {
    JsonWriter writer(account_);
    rules_.is_for_libyang = true;
    DataChecker checker(modules_, input_.encoding, rules_, writer, account_);
    const DataNode* const nodes[] = {&event};
    writer.write("{");
    checker.check_members(nodes, event, nullptr, "");
    writer.close('}');
    if (checker.steps() > input_.max_steps) {
      throw TooCostly(
          fmt::format("the event has so many entries that are equal, have no key or refer to others, that "
                      "its must, when, leafref and unique would take about {} steps to check, over the "
                      "limit of {}",
                      checker.steps(), input_.max_steps));
    }
    const std::string json = writer.take();
    account_.charge(json.size() + kLibyangNodeSize * checker.node_count());

    const Input text(json);
    lyd_node* tree = nullptr;
    LY_ERR status = lyd_parse_op(modules_.context().get(), nullptr, text.get(), LYD_JSON, LYD_TYPE_NOTIF_YANG,
                                 &tree, nullptr);
    if (status == LY_SUCCESS) status = lyd_validate_op(tree, nullptr, LYD_TYPE_NOTIF_YANG, nullptr);
    lyd_free_all(tree);
    // Warnings are stored too, and would pile up.
    const std::string cause = modules_.context().take_error();
    if (status != LY_SUCCESS) checker.refuse(cause);
  }

  const Modules& modules_;
  const Schema::Input& input_;
  std::string& event_module_;
  MemoryAccount& account_;
  JsonWriter out_;
  Notification header_;
  Envelope envelope_{header_};
  DataChecker::Rules rules_{.subject = "the event", .is_event = true};
  const DataNode* constrained_event_ = nullptr;
};

}  // namespace

std::string check_notification(const Modules& modules, const Schema::Input& input, std::string& event_module,
                               MemoryAccount& account) {
  DataTree tree(modules.vocabulary(), account);
  const DataNode& document = input.encoding == Encoding::kJson  ? tree.read_json(input.body)
                             : input.encoding == Encoding::kXml ? tree.read_xml(input.body)
                                                                : tree.read_cbor(input.body);
  return NotificationChecker(modules, input, event_module, account).run(document);
}

}  // namespace hello::notif::yang

#endif
