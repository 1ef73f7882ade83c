#include <nlohmann/json.hpp>
#include <vector>

#include "notif/yang/data_tree.hpp"

namespace hello::notif::yang {
namespace {

using Json = nlohmann::json;
using Kind = DataNode::Kind;

class JsonTreeBuilder final : public Json::json_sax_t {
 public:
  JsonTreeBuilder(DataTree& tree, DataNode*& root) : tree_(tree), open_{{nullptr, &root}} {}

  bool null() override { return add(Kind::kNull, "null"); }
  bool boolean(bool value) override { return add(Kind::kBoolean, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(Kind::kInteger, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override {
    return add(Kind::kInteger, std::to_string(value));
  }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return add(Kind::kFloat, text);
  }
  bool string(string_t& text) override { return add(Kind::kText, text); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return open(Kind::kObject); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::kArray); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    key_ = Name::of(tree_.copy(name));
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw Refusal("malformed JSON");
  }

 private:
  struct Open {
    const DataNode* node;
    DataNode** next_child;
  };

  bool add(Kind kind, std::string_view text) {
    Open& parent = open_.back();
    const bool is_item = parent.node != nullptr && parent.node->kind == Kind::kArray;
    last_ = *parent.next_child = tree_.make(
        DataNode{.kind = kind, .name = is_item ? parent.node->name : key_, .text = tree_.copy(text)});
    parent.next_child = &last_->next;
    return true;
  }

  bool open(Kind kind) {
    add(kind, "");
    open_.push_back({last_, &last_->first_child});
    return true;
  }

  DataTree& tree_;
  std::vector<Open> open_;
  Name key_;
  DataNode* last_ = nullptr;
};

}  // namespace

const DataNode& DataTree::read_json(std::string_view text) {
  // The parser keeps a token twice, in buffers that double.
  account_.charge(4 * text.size());
  DataNode* root = nullptr;
  JsonTreeBuilder builder(*this, root);
  Json::sax_parse(text, &builder);
  account_.release(4 * text.size());
  return *root;
}

}  // namespace hello::notif::yang
