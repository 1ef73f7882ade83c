#include "notif/schema.hpp"

#include "base/errors.hpp"

#if HELLO_WITH_YANG

#include "notif/yang/modules.hpp"
#include "notif/yang/notification_checker.hpp"

namespace hello::notif {
namespace {

class YangSchema final : public Schema {
 public:
  YangSchema(const std::string& folder, const std::stop_token& stop) : modules_(folder, stop) {}

  std::string check(const Input& input, std::string& event_module, MemoryAccount& account) const override {
    return yang::check_notification(modules_, input, event_module, account);
  }

  const SidItems& sids() const override { return modules_.vocabulary().sids; }
  std::size_t module_count() const override { return modules_.count(); }
  const std::vector<std::string>& skipped() const override { return modules_.skipped(); }
  const std::vector<std::string>& waived() const override { return modules_.waived(); }

 private:
  yang::Modules modules_;
};

}  // namespace

void check_schema_folder(const std::string& folder) {
  if (yang::find_files(folder, ".yang").empty())
    throw UsageError("there is no module (a .yang file) in " + folder);
}

std::shared_ptr<const Schema> load_schema(const std::string& folder, const std::stop_token& stop) {
  return std::make_shared<YangSchema>(folder, stop);
}

}  // namespace hello::notif

#else

void hello::notif::check_schema_folder(const std::string& folder) {
  load_schema(folder);
}

std::shared_ptr<const hello::notif::Schema> hello::notif::load_schema(const std::string& /*folder*/,
                                                                      const std::stop_token& /*stop*/) {
  throw UsageError("this build has no YANG validation; build with -DHELLO_WITH_YANG=ON, which needs libyang");
}

#endif
