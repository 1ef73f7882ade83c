#include "notif/schema.hpp"

#include "base/errors.hpp"

#if HELLO_WITH_YANG

#include <fmt/format.h>

#include "notif/yang_context.hpp"
#include "notif/yang_references.hpp"

namespace hello::notif {
namespace {

constexpr const char* kPushModule = "ietf-yang-push";

struct Tree {
  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() { lyd_free_all(root); }

  lyd_node* root = nullptr;
};

class YangSchema final : public Schema {
 public:
  explicit YangSchema(const std::string& folder) : context_(folder), references_(context_) {}

  void check(const Notification& notification, Encoding encoding) const override {
    const LYD_FORMAT format = encoding == Encoding::kJson ? LYD_JSON : LYD_XML;
    if (!is_subscription_protocol_without_module(notification.event_module)) {
      check_event(notification.event_document, format);
    }
    if (notification.event_module == kPushModule && notification.event == "push-update") {
      check_datastore(notification.datastore_document, format);
    }
  }

  std::size_t module_count() const override { return context_.module_count(); }

 private:
  /// Users supply the modules of their data, and seldom those that carry it.
  bool is_subscription_protocol_without_module(const std::string& module) const {
    return (module == kPushModule || module == "ietf-subscribed-notifications") &&
           ly_ctx_get_module_implemented(context_.get(), module.c_str()) == nullptr;
  }

  void check_event(const std::string& document, LYD_FORMAT format) const {
    // libyang 2.1.30 leaks the whole tree when it finds no notification in it.
    const bool is_data = parse_data(document, format) == LY_SUCCESS;
    context_.forget_errors();
    if (is_data) {
      throw Refusal("the event does not fit the YANG modules: they define it as data, not as a notification");
    }

    Tree tree;
    lyd_node* event = nullptr;
    const YangInput input(document);
    require(
        lyd_parse_op(context_.get(), nullptr, input.get(), format, LYD_TYPE_NOTIF_YANG, &tree.root, &event),
        "the event");
    require(lyd_validate_op(tree.root, nullptr, LYD_TYPE_NOTIF_YANG, nullptr), "the event");
  }

  /// An update holds whatever part of a datastore its filter selects, so only names, types and list keys can
  /// be checked, which parsing does.
  void check_datastore(const std::string& document, LYD_FORMAT format) const {
    if (!document.empty()) require(parse_data(document, format), "datastore-contents");
  }

  LY_ERR parse_data(const std::string& document, LYD_FORMAT format) const {
    Tree tree;
    return lyd_parse_data_mem(context_.get(), document.c_str(), format, LYD_PARSE_ONLY | LYD_PARSE_STRICT, 0,
                              &tree.root);
  }

  void require(LY_ERR status, std::string_view subject) const {
    // Warnings are stored too, and would pile up.
    const std::string cause = context_.take_error(/*with_line=*/false);
    if (status != LY_SUCCESS)
      throw Refusal(fmt::format("{} does not fit the YANG modules: {}", subject, cause));
  }

  YangContext context_;
  WaivedReferences references_;
};

}  // namespace

std::shared_ptr<const Schema> load_schema(const std::string& folder) {
  return std::make_shared<YangSchema>(folder);
}

}  // namespace hello::notif

#else

std::shared_ptr<const hello::notif::Schema> hello::notif::load_schema(const std::string& /*folder*/) {
  throw UsageError("this build has no YANG validation; build with -DHELLO_WITH_YANG=ON, which needs libyang");
}

#endif
