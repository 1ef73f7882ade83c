#include "study/one_run.hpp"

#include <fmt/format.h>
#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "study/shaped_link.hpp"

namespace hello::study {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

void check_openssl(bool succeeded) {
  if (!succeeded) throw StartError("OpenSSL could not make a certificate for the study");
}

template <typename Write>
void write_pem(const std::string& path, const Write& write) {
  const Owned<BIO> memory(BIO_new(BIO_s_mem()), BIO_free_all);
  check_openssl(memory && write(memory.get()) == 1);
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &text));
  write_file(path, {text, size});
}

}  // namespace

Certificate make_certificate(const std::string& folder) {
  constexpr long kDay = 24L * 3600;
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> cert(X509_new(), X509_free);
  const std::string names = fmt::format("DNS:localhost,IP:127.0.0.1,IP:{}", ShapedLink::kServerAddress);
  const Owned<X509_EXTENSION> alternatives(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names.c_str()), X509_EXTENSION_free);
  check_openssl(key && cert && alternatives);
  X509_NAME* subject = X509_get_subject_name(cert.get());
  check_openssl(X509_set_version(cert.get(), X509_VERSION_3) == 1 &&
                ASN1_INTEGER_set(X509_get_serialNumber(cert.get()), 1) == 1 &&
                X509_gmtime_adj(X509_getm_notBefore(cert.get()), -kDay) != nullptr &&
                X509_gmtime_adj(X509_getm_notAfter(cert.get()), 90 * kDay) != nullptr &&
                X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                                           reinterpret_cast<const unsigned char*>("performance study"), -1,
                                           -1, 0) == 1 &&
                X509_set_issuer_name(cert.get(), subject) == 1 &&
                X509_set_pubkey(cert.get(), key.get()) == 1 &&
                X509_add_ext(cert.get(), alternatives.get(), -1) == 1 &&
                X509_sign(cert.get(), key.get(), EVP_sha256()) > 0);

  Certificate files{folder + "/cert.pem", folder + "/key.pem"};
  write_pem(files.cert_path, [&](BIO* out) { return PEM_write_bio_X509(out, cert.get()); });
  write_pem(files.key_path, [&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  return files;
}

}  // namespace hello::study
