#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/io/format/fields.hpp"
#include "pirp/io.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

using Json = nlohmann::ordered_json;

/// Appends text as it goes: a tree of a large batch would take longer than solving it.
class Writer {
 public:
  template <class T>
  void operator()(std::string_view key, const T& value) {
    if constexpr (requires { value.empty(); }) {
      if (value.empty()) return;
    }
    always(key, value);
  }
  template <class T>
  void operator()(std::string_view key, const std::optional<T>& value) {
    if (value) always(key, *value);
  }
  void always(std::string_view key, const auto& value) { put_key(key), put(value); }
  void derived(std::string_view key, bool value) { put_key(key), text += value ? "true" : "false"; }
  void group(std::string_view key, bool present, const auto& body) {
    if (present) put_key(key), enclose('{', '}', body);
  }
  void rest(const auto& named) {
    for (const auto& [key, value] : named) always(key, value);
  }
  template <class T>
  const T* optional(std::string_view, const std::optional<T>& value) {
    return value ? &*value : nullptr;
  }
  void enclose(char open, char close, const auto& body) {
    text += open, ++depth_;
    body();
    if (--depth_ == 0) text += '\n';
    text += close;
  }

  std::string text;

 private:
  /// The report's members, and its results, get a line each.
  void separate(bool on_new_line) {
    const bool first = text.back() == '{' || text.back() == '[';
    text += first ? "" : on_new_line ? "," : ", ";
    if (on_new_line) text.append("\n").append(2 * depth_, ' ');
  }
  void put_key(std::string_view key) { separate(depth_ == 1), put(key), text += ": "; }

  void put(std::string_view value) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(value, is_plain)) {
      text.append("\"").append(value).append("\"");
    } else {
      text += Json(value).dump(-1, ' ', false, Json::error_handler_t::replace);
    }
  }
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(name_of(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      char buffer[32];
      const std::string_view digits(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
      text += std::isfinite(value) ? digits : "null";
      if (std::is_floating_point_v<T> && digits.find_first_of(".en") == std::string_view::npos) text += ".0";
    } else if constexpr (std::is_same_v<T, std::string>) {
      put(std::string_view(value));
    } else {
      enclose('{', '}', [&] { fields(*this, value); });
    }
  }
  template <class T>
  void put(const std::vector<T>& values) {
    enclose('[', ']', [&] {
      for (const T& value : values) separate(depth_ == 2 && std::is_class_v<T>), put(value);
    });
  }
  template <class T>
  void put(const Named<T>& named) {
    enclose('{', '}', [&] { rest(named); });
  }

  int depth_ = 0;
};

}  // namespace

}  // namespace pirp::io

namespace pirp {

std::string to_json(const Report& report) {
  io::Writer io;
  io.enclose('{', '}', [&] {
    io("format", kFormat);
    io("version", kVersion);
    io("units", std::string_view("nats"));
    io("device", report.device);
    io("model", report.model);
    io("approximation", report.approximation);
    const auto& limits = report.limits;
    if (limits.size() == 1) {
      io::fields(io, limits[0]);
    } else if (!limits.empty()) {
      if (std::ranges::count(limits, limits[0].regime, &Limit::regime) == std::ssize(limits)) {
        io("regime", limits[0].regime);
        io("reason", limits[0].reason);
      }
      io("limits", limits);
    }
    io("results", report.results);
    io("results", report.evaluations);
  });
  return std::move(io.text) + '\n';
}

std::string to_json(const std::vector<DeviceStatus>& devices) {
  io::Writer io;
  io.enclose('{', '}', [&] {
    io("format", kFormat);
    io("devices", devices);
  });
  return io.text + '\n';
}

}  // namespace pirp
