#include "http/client/content_decoder.hpp"

#include <brotli/decode.h>
#include <fmt/format.h>
#include <zstd.h>

#include <new>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::http {

namespace {

class Brotli final : public Decompressor {
 public:
  void reset() override {
    state_.reset(BrotliDecoderCreateInstance(nullptr, nullptr, nullptr));
    if (!state_) throw std::bad_alloc();
  }

  InflateProgress step(std::string_view input, std::span<char> output) override {
    const auto* next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    auto* next_out = reinterpret_cast<std::uint8_t*>(output.data());
    std::size_t input_left = input.size();
    std::size_t output_left = output.size();
    const BrotliDecoderResult status =
        BrotliDecoderDecompressStream(state_.get(), &input_left, &next_in, &output_left, &next_out, nullptr);
    const bool is_at_end = status == BROTLI_DECODER_RESULT_SUCCESS;
    InflateProgress progress{input.size() - input_left, output.size() - output_left, is_at_end};
    if (status == BROTLI_DECODER_RESULT_ERROR) progress.error = "the data is corrupt";
    return progress;
  }

 private:
  std::unique_ptr<BrotliDecoderState, void (*)(BrotliDecoderState*)> state_{nullptr,
                                                                            BrotliDecoderDestroyInstance};
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (!context_) throw std::bad_alloc();
    constexpr int kLargestWindowLog = 23;  // 8 MiB, which RFC 9659 sets for HTTP.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kLargestWindowLog);
  }

  void reset() override { ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only); }

  InflateProgress step(std::string_view input, std::span<char> output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    return {in.pos, out.pos, status == 0, ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

std::unique_ptr<Decompressor> make_format(std::string_view coding) {
  if (coding == "gzip" || coding == "x-gzip") return std::make_unique<Inflater>();
  // HTTP defines `deflate` as zlib's format, but many servers leave its header out.
  if (coding == "deflate") return std::make_unique<Inflater>(Inflater::Header::kOptional);
  if (coding == "br") return std::make_unique<Brotli>();
  if (coding == "zstd") return std::make_unique<Zstd>();
  return nullptr;
}

}  // namespace

void ContentDecoder::begin() {
  coding_.clear();
  fault_.clear();
  is_at_end_ = true;
  encoded_size_ = decoded_size_ = 0;
}

void ContentDecoder::add_coding(std::string_view value) {
  while (!value.empty()) {
    const std::string_view coding = trim(take_until(value, ','));
    if (coding.empty() || iequals(coding, "identity")) continue;
    coding_.append(coding_.empty() ? "" : ", ").append(to_lower(coding));
  }
}

void ContentDecoder::choose_format() {
  if (format_coding_ != coding_) {
    format_ = make_format(coding_);
    format_coding_ = coding_;
  }
  if (!format_)
    fault_ = fmt::format("a body encoded as '{}', which was not asked for", printable(coding_, 60));
}

void ContentDecoder::decode(std::string_view piece, const std::function<void(std::string_view)>& receive) {
  if (piece.empty()) return;
  if (encoded_size_ == 0) choose_format();
  char decoded[32 * kKiB];
  for (bool may_hold_more = false; fault_.empty() && (may_hold_more || !piece.empty());) {
    // A gzip or zstd body may be several streams, one after another.
    if (is_at_end_) format_->reset();
    const InflateProgress progress = format_->step(piece, decoded);
    piece.remove_prefix(progress.consumed);
    encoded_size_ += progress.consumed;
    decoded_size_ += progress.produced;
    is_at_end_ = progress.is_at_end;
    may_hold_more = !is_at_end_ && progress.produced == sizeof decoded;
    if (progress.error != nullptr) {
      fault_ = fmt::format("a {} body that cannot be decoded: {}", coding_, progress.error);
    } else if (decoded_size_ > kFreeSize && decoded_size_ / kMostExpansion > encoded_size_) {
      fault_ = fmt::format("a {} body that expands past the limit of {} and {} times its size", coding_,
                           format_size(kFreeSize), kMostExpansion);
    } else if (progress.produced > 0) {
      receive({decoded, progress.produced});
    }
  }
}

std::string ContentDecoder::fault() const {
  if (!fault_.empty() || is_at_end_) return fault_;
  return fmt::format("a {} body that ends in the middle of its compressed data", coding_);
}

}  // namespace hello::http
