#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/io/format/check_report.hpp"
#include "host/io/format/fields.hpp"
#include "host/io/write/whole_numbers.hpp"
#include "pirp/io.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

/// A visitor of describe(). It appends text as it goes: a tree of a large batch would take longer than
/// solving it.
class JsonWriter {
 public:
  /// An object, whose members body(writer) writes.
  static std::string document(std::span<const std::string> integers, const auto& body) {
    JsonWriter writer;
    writer.integers_ = integers;
    writer.enclose('{', '}', [&] { body(writer); });
    return std::move(writer.text_) + '\n';
  }

  template <class T>
  void operator()(const Field& field, const T& value) {
    if constexpr (requires { value.empty(); }) {
      if (value.empty() && !field.is_required) return;
    }
    put_key(field.key);
    if constexpr (std::is_same_v<T, Named<double>>) {
      enclose('{', '}', [&] { rest(value, field.holds_settings); });
    } else {
      put(value);
    }
  }
  template <class T>
  void operator()(const Field& field, const std::optional<T>& value) {
    if (value) (*this)(field, *value);
  }
  void derived(const Field& field, bool flag) { (*this)(field, flag); }
  bool has(std::string_view, bool present) { return present; }
  void group(std::string_view key, bool present, const auto& body) {
    if (!present) return;
    put_key(key);
    enclose('{', '}', body);
  }
  void part(std::string_view, const auto& optional, const auto& body) {
    if (optional) body(*optional);
  }
  void rest(const auto& named, bool holds_settings = true) {
    for (const auto& [key, value] : named) {
      put_key(key);
      writes_whole_ = holds_settings && is_among(integers_, key);
      put(value);
      writes_whole_ = false;
    }
  }

 private:
  // The report's members, and its results, get a line each.
  static constexpr int kDepthOfReport = 1, kDepthOfResults = 2;

  void enclose(char open, char close, const auto& body) {
    text_ += open;
    ++depth_;
    body();
    if (--depth_ == 0) text_ += '\n';
    text_ += close;
  }
  void separate(bool on_new_line) {
    const bool first = text_.back() == '{' || text_.back() == '[';
    if (!first) text_ += on_new_line ? "," : ", ";
    if (on_new_line) text_.append("\n").append(2 * depth_, ' ');
  }
  void put_key(std::string_view key) {
    separate(depth_ == kDepthOfReport);
    put_text(key);
    text_ += ": ";
  }

  void put_text(std::string_view value) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(value, is_plain)) {
      text_.append("\"").append(value).append("\"");
    } else {
      text_ += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }
  /// The shortest digits that read back exactly. A double looks like an integer only for `integers`.
  template <class T>
  void put_number(T value) {
    if (!std::isfinite(value)) {
      text_ += value < 0 ? R"("-inf")" : "null";
      return;
    }
    if constexpr (std::is_floating_point_v<T>) {
      if (const auto whole = writes_whole_ ? as_whole(value) : std::nullopt) return put_number(*whole);
    }
    char buffer[32];
    const std::string_view digits(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
    text_ += digits;
    if (std::is_floating_point_v<T> && digits.find_first_of(".e") == std::string_view::npos) text_ += ".0";
  }
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      text_ += value ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
      put_text(name_of(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      put_number(value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      put_text(value);
    } else {
      enclose('{', '}', [&] { describe(*this, value); });
    }
  }
  template <class T>
  void put(const std::vector<T>& values) {
    enclose('[', ']', [&] {
      for (const T& value : values) {
        separate(depth_ == kDepthOfResults && std::is_class_v<T>);
        put(value);
      }
    });
  }
  void put(const std::array<double, 2>& ends) { put(std::vector(ends.begin(), ends.end())); }
  /// A list, or a list of rows. null would lose the sign of an infinity.
  void put(const std::shared_ptr<const DataArray>& array) {
    const auto put_list = [&](Index count, const auto& put_item) {
      enclose('[', ']', [&] {
        for (Index k = 0; k < count; ++k) {
          separate(false);
          put_item(k);
        }
      });
    };
    const auto put_value = [&](Index at) {
      const double value = array->values[at];
      std::isinf(value) ? put_text(value > 0 ? "inf" : "-inf") : put_number(value);
    };
    if (array->columns == 0) return put_list(array->rows, put_value);
    put_list(array->rows,
             [&](Index i) { put_list(array->columns, [&](Index j) { put_value(j * array->rows + i); }); });
  }
  template <class T>
  void put(const Named<T>& named) {
    enclose('{', '}', [&] { rest(named); });
  }

  std::string text_;
  int depth_ = 0;
  std::span<const std::string> integers_;
  bool writes_whole_ = false;
};

/// A lone limit's fields are the report's own. Several make a list, but a regime that they share stays on
/// top.
void write_limits(JsonWriter& write, const std::vector<Limit>& limits) {
  if (limits.empty()) return;
  if (limits.size() == 1) return describe(write, limits[0]);
  if (std::ranges::count(limits, limits[0].regime, &Limit::regime) == std::ssize(limits)) {
    write("regime", limits[0].regime);
    write("reason", limits[0].reason);
  }
  write("limits", limits);
}

}  // namespace

}  // namespace pirp::io

namespace pirp {

std::string to_json(const Report& report) {
  io::check_report(report);
  return io::JsonWriter::document(report.integers, [&](io::JsonWriter& write) {
    write("format", kFormat);
    write("version", kVersion);
    write("units", std::string_view("nats"));
    io::describe(write, report);
    io::write_limits(write, report.limits);
    write("results", report.results);
    write("results", report.evaluations);
    write("data", report.data);
  });
}

std::string to_json(const std::vector<DeviceStatus>& devices) {
  return io::JsonWriter::document({}, [&](io::JsonWriter& write) {
    write("format", kFormat);
    write("devices", devices);
  });
}

}  // namespace pirp
