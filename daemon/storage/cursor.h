#pragma once

#include <sqlite3.h>

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "model/build.h"
#include "util/enum_names.h"
#include "util/error.h"
#include "util/time.h"

namespace tidemark::storage {

struct Blob {
  std::string bytes;
  auto operator<=>(const Blob&) const = default;
};

// The database file is damaged. Unlike a full disk, this is not retried.
class CorruptDatabase : public Error {
 public:
  using Error::Error;
};

inline CorruptDatabase create_corruption_error() {
  return CorruptDatabase("the database holds a damaged record; restore a backup, or move it away and ingest again");
}

// A struct that maps to several columns lists them in tie_columns(), in SQL order. For a model type, which has no SQL
// members, specialize this template instead.
template <class T>
struct Columns {
  static auto tie(auto& record) -> decltype(record.tie_columns()) { return record.tie_columns(); }
};

template <class T>
concept Record = requires(T& record) { Columns<T>::tie(record); };

template <class T>
concept Bytes = std::is_same_v<T, Blob> || std::is_same_v<T, SortKey>;

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;

template <class T>
concept Tuple = requires { sizeof(std::tuple_size<T>); };

// Binds and reads the values of a prepared statement, and resets it on destruction. Bound text is not copied.
class Cursor {
 public:
  explicit Cursor(sqlite3_stmt* statement) : statement_(statement) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { sqlite3_reset(statement_); }

  int step() {
    column_ = 0;
    return sqlite3_step(statement_);
  }

  template <class T>
  void bind(const T& value) {
    if constexpr (Record<T>) {
      bind(Columns<T>::tie(value));
    } else if constexpr (Tuple<T>) {
      std::apply([this](const auto&... parts) { (this->bind(parts), ...); }, value);
    } else if constexpr (Optional<T>) {
      value ? bind(*value) : static_cast<void>(sqlite3_bind_null(statement_, ++parameter_));
    } else if constexpr (NamedEnum<T>) {
      bind(get_name(value));
    } else if constexpr (std::is_same_v<T, Time>) {
      bind(value.time_since_epoch().count());
    } else if constexpr (Bytes<T>) {
      sqlite3_bind_blob64(statement_, ++parameter_, value.bytes.data(), value.bytes.size(), SQLITE_STATIC);
    } else if constexpr (std::is_floating_point_v<T>) {
      sqlite3_bind_double(statement_, ++parameter_, value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      sqlite3_bind_int64(statement_, ++parameter_, static_cast<sqlite3_int64>(value));
    } else {
      const std::string_view text = value;
      sqlite3_bind_text64(statement_, ++parameter_, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC,
                          SQLITE_UTF8);
    }
  }

  // NULL reads as 0 or "" unless the target is optional.
  template <class T>
  void read(T& target) {
    if constexpr (Record<T>) {
      auto parts = Columns<T>::tie(target);
      read(parts);
    } else if constexpr (Tuple<T>) {
      std::apply([this](auto&... parts) { (this->read(parts), ...); }, target);
    } else if constexpr (Optional<T>) {
      target.reset();
      sqlite3_column_type(statement_, column_) == SQLITE_NULL ? static_cast<void>(++column_) : read(target.emplace());
    } else if constexpr (NamedEnum<T>) {
      const std::string_view name = read_next_bytes();
      const auto known = name.empty() ? T{} : find_by_name<T>(name);
      if (!known) throw create_corruption_error();
      target = *known;
    } else if constexpr (std::is_same_v<T, Time>) {
      target = Time(Duration(sqlite3_column_int64(statement_, column_++)));
    } else if constexpr (Bytes<T>) {
      target.bytes = read_next_bytes();
    } else if constexpr (std::is_floating_point_v<T>) {
      target = sqlite3_column_double(statement_, column_++);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      target = static_cast<T>(sqlite3_column_int64(statement_, column_++));
    } else {
      target = read_next_bytes();
    }
  }

 private:
  std::string_view read_next_bytes() {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++))};
  }

  sqlite3_stmt* statement_;
  int parameter_ = 0;
  int column_ = 0;
};

}  // namespace tidemark::storage
