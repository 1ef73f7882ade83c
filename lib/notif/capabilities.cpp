#include "notif/capabilities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "notif/cbor_tokens.hpp"
#include "notif/decoder.hpp"
#include "notif/envelope.hpp"

namespace hello::notif {
namespace {

constexpr std::string_view kTransportModule = "ietf-https-notif-transport";
constexpr std::string_view kCapabilitiesRoot = "receiver-capabilities";
constexpr std::string_view kEntry = "receiver-capability";

// Programs use the first form, and the drafts register the second.
constexpr std::array<std::string_view, 2> kUrnForms = {"urn:ietf:capability:https-notif-receiver:",
                                                       "urn:ietf:params:yang-notif:https-capability:"};

std::string encoding_urn(std::string_view form, Encoding encoding) {
  return fmt::format("{}encoding:{}", form, name_of(encoding));
}

std::vector<std::string> urns_for(EncodingSet accepted) {
  std::vector<std::string> urns;
  for (const std::string_view form : kUrnForms) {
    for (const Encoding encoding : kEncodings) {
      if (accepted.has(encoding)) urns.push_back(encoding_urn(form, encoding));
    }
    urns.push_back(fmt::format("{}sub-notif", form));
  }
  if (accepted.has(Encoding::kXml)) urns.push_back(fmt::format("{}rfc5277-notif", kUrnForms[1]));
  return urns;
}

Encoding guess_encoding(std::string_view document) {
  const auto first = static_cast<unsigned char>(document.empty() ? 0 : document[0]);
  if (first >= 0xa0 && first <= 0xdb) return Encoding::kCbor;  // A map or a tag.
  return document.find('<') < document.find('{') ? Encoding::kXml : Encoding::kJson;
}

const nlohmann::json& member(const nlohmann::json& object, std::string_view name) {
  if (object.is_object()) {
    for (auto entry = object.begin(); entry != object.end(); ++entry) {
      if (Name::of(entry.key()).local == name) return *entry;
    }
  }
  throw Refusal(fmt::format("it has no {}", name));
}

}  // namespace

std::string capabilities_document(MediaType type, EncodingSet accepted) {
  const std::vector<std::string> urns = urns_for(accepted);
  const bool qualified = type.dialect == Dialect::kYangData;
  if (type.encoding == Encoding::kXml) {
    const std::string space = fmt::format(R"( xmlns="urn:ietf:params:xml:ns:yang:{}")", kTransportModule);
    std::string entries;
    for (const std::string& urn : urns) entries += fmt::format("<{0}>{1}</{0}>", kEntry, urn);
    return fmt::format("<{0}{1}>{2}</{0}>", kCapabilitiesRoot, qualified ? space : "", entries);
  }
  const std::string root =
      qualified ? fmt::format("{}:{}", kTransportModule, kCapabilitiesRoot) : std::string(kCapabilitiesRoot);
  if (type.encoding == Encoding::kJson) {
    return fmt::format(R"({{"{}":{{"{}":["{}"]}}}})", root, kEntry, fmt::join(urns, R"(",")"));
  }
  std::string cbor;
  append_cbor_map(cbor, 1);
  append_cbor_text(cbor, root);
  append_cbor_map(cbor, 1);
  append_cbor_text(cbor, kEntry);
  append_cbor_array(cbor, urns.size());
  for (const std::string& urn : urns) append_cbor_text(cbor, urn);
  return cbor;
}

EncodingSet read_capabilities(std::string_view document) {
  Decoder decoder({.wanted = {.envelope = false, .payload = true}});
  const auto json = nlohmann::json::parse(decoder.decode(document, {{guess_encoding(document)}}).payload);
  EncodingSet listed;
  // XML with one entry gives a string, over which the loop runs once.
  for (const nlohmann::json& urn : member(member(json, kCapabilitiesRoot), kEntry)) {
    if (!urn.is_string()) continue;
    for (const std::string_view form : kUrnForms) {
      for (const Encoding encoding : kEncodings) {
        if (trim(urn.get_ref<const std::string&>()) == encoding_urn(form, encoding)) listed.add(encoding);
      }
    }
  }
  return listed;
}

}  // namespace hello::notif
