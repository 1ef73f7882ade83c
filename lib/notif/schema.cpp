#include "notif/schema.hpp"

#include "base/errors.hpp"

#if HELLO_WITH_YANG

#include "notif/yang/modules.hpp"
#include "notif/yang/notification_checker.hpp"

namespace hello::notif {
namespace {

class YangSchema final : public Schema {
 public:
  explicit YangSchema(const std::string& folder) : modules_(folder) {}

  std::string check(const Input& input, std::string& event_module, MemoryAccount& account) const override {
    return yang::check_notification(modules_, input, event_module, account);
  }

  const SidItems& sids() const override { return modules_.vocabulary().sids; }
  std::size_t module_count() const override { return modules_.count(); }
  const std::vector<std::string>& skipped() const override { return modules_.skipped(); }

 private:
  yang::Modules modules_;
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
