#include "host/io/read/text/column_layout.hpp"

#include <algorithm>

#include "host/io/read/text/column_sample.hpp"
#include "host/io/read/text/data_cells.hpp"
#include "host/io/read/text/faulty_lines.hpp"

namespace pirp::io {
namespace {

bool has_mark(std::string_view cell) { return cell.find_first_of(".,") != cell.npos && is_value(cell); }
bool is_whole(std::string_view cell) { return !cell.empty() && std::ranges::all_of(cell, is_digit); }

bool is_year(std::string_view cell) {
  return cell.size() == 4 && is_whole(cell) && (cell.starts_with("19") || cell.starts_with("20"));
}

class HeaderFinder {
 public:
  HeaderFinder(const InputFile& file, HeaderChoice header, const ColumnSample& sample)
      : file_(file),
        header_(header),
        sample_(sample),
        first_(sample.lines[sample.top]),
        layout_{sample.separator, sample.width, first_.line, 0, first_.line} {
    layout_.numeric = sample.numeric;
    layout_.numeric.resize(layout_.width);
  }

  ColumnLayout find() {
    const Record* above = sample_.top > 0 ? &sample_.lines[sample_.top - 1] : nullptr;
    const bool named = is_names(first_);
    if (!named && above != nullptr && take_uneven_header(*above)) {
      check_titles(sample_.top - 1, true);
    } else if (header_.stated ? *header_.stated : named || is_header_of_numbers()) {
      take_header(first_, first_.cells);
      check_titles(sample_.top, true);
    } else {
      check_titles(sample_.top, false);
      if (header_.stated != false) take_commented_header(sample_.comments[sample_.top]);
    }
    if (layout_.headings.empty() && header_.stated != false) refuse_split_decimals();
    return layout_;
  }

 private:
  [[noreturn]] void doubt(const Record& record, std::string_view readings) const {
    file_.fail("line {} could be {}. {}", record.line, readings, header_.how_to_state());
  }

  /// A word that comes again further down its column is a category, and so belongs to a row.
  [[nodiscard]] bool is_names(const Record& record) const {
    for (Index j = 0; j < record.width(); ++j) {
      const std::string_view cell = record.cells[j];
      const auto repeats = [&](const Record& row) { return row.cell(j) == cell; };
      if (is_value(cell) && std::ranges::any_of(cell, is_digit)) return false;
      if (!sample_.holds_numbers(j) && is_text(cell) && sample_.any_row(repeats, sample_.top + 1))
        return false;
    }
    return layout_.columns_of_numbers() == 0 ? has_text(record) : sample_.among_numbers(record, is_name);
  }

  void take_header(const Record& record, Cells names) {
    for (const auto name : names) layout_.headings.push_back(unescaped(name));
    layout_.headings.resize(layout_.width);
    layout_.header_line = layout_.width_line = record.line;
    layout_.first_line = record.line + 1;
    // Below one heading, a comma marks decimals.
    if (layout_.separator == ',' && layout_.width == 1 && record.written == 1)
      layout_.separator = Records::kWholeLine;
  }

  [[nodiscard]] std::vector<std::string_view> first_numbers() const {
    std::vector<std::string_view> numbers;
    std::ranges::copy_if(first_.cells, std::back_inserter(numbers), is_value);
    return numbers;
  }

  [[nodiscard]] bool has_empty_corner() const {
    return first_.cells[0].empty() &&
           sample_.any_row([](const Record& row) { return !row.cells[0].empty(); });
  }

  /// Of a first line that is not all names. pandas numbers columns that have none, and years name columns
  /// too.
  [[nodiscard]] bool may_be_header() const {
    if (sample_.top + 1 == sample_.lines.size()) return false;
    if (has_empty_corner() || sample_.among_numbers(first_, is_text)) return true;
    const std::vector<std::string_view> numbers = first_numbers();
    const auto is_all_whole = [](const Record& row) { return std::ranges::none_of(row.cells, has_mark); };
    const bool only_decimals_below = !sample_.any_row(is_all_whole, sample_.top + 1);
    if (numbers.size() < 2) return counts_from(0, numbers) && only_decimals_below;
    return counts_from(0, numbers) || (counts_from(1, numbers) && only_decimals_below) ||
           (std::ranges::all_of(numbers, is_year) && std::ranges::is_sorted(numbers));
  }

  /// Only ",0,1" above row names, as pandas writes it, leaves no doubt.
  [[nodiscard]] bool is_header_of_numbers() const {
    if (!may_be_header()) return false;
    const auto starts_with_decimal = [](const Record& row) { return has_mark(row.cells[0]); };
    if (has_empty_corner() && counts_from(0, Cells(first_.cells).subspan(1)) &&
        !sample_.any_row(starts_with_decimal))
      return true;
    doubt(first_, has_empty_corner() || has_text(first_) ? "a header, or a row with a value that is no number"
                                                         : "a header, or a row");
  }

  /// A line of names with another length than the rows.
  bool take_uneven_header(const Record& above) {
    if (header_.stated == false || has_value(above) || above.written > above.width()) return false;
    if (first_.after_blank && may_be_header()) return false;
    if (take_column_with_decimal_commas(above)) return true;
    if (above.width() == layout_.width - 1 && take_header_beside_row_names(above)) return true;
    if ((above.width() > 1 || is_one_word(above.cells[0])) && !first_.after_blank) {
      refuse_length(file_, {first_.line, layout_.width}, {above.line, above.width()},
                    fmt::format(". If line {} is a title, {}", above.line, header_.how_to_deny()));
    }
    return false;
  }

  /// A single column has no semicolons to show that its commas mark decimals.
  bool take_column_with_decimal_commas(const Record& above) {
    const auto is_no_number = [](const Record& row) { return !is_value(row.text); };
    if (layout_.separator != ',' || above.width() > 1 || !is_name(above.cells[0]) ||
        sample_.any_row(is_no_number))
      return false;
    if (!header_.stated && (first_.after_blank || !is_one_word(above.cells[0])))
      doubt(above, "the heading of one column with decimal commas, or a title above two");
    layout_.width = 1;
    layout_.numeric = {true};
    take_header(above, above.cells);
    return true;
  }

  /// R's write.table leaves out the heading of the row names, which it quotes.
  bool take_header_beside_row_names(const Record& above) {
    const bool quotes_names = first_.text.starts_with('"') && above.text.starts_with('"') &&
                              std::ranges::count(first_.text, '"') < 2 * first_.written;
    if (!header_.stated && !quotes_names && (sample_.holds_numbers(0) || first_.after_blank)) {
      const auto lacks_row_number = [](const Record& row) { return !is_whole(row.cells[0]); };
      if ((first_.after_blank && above.width() == 1) || sample_.any_row(lacks_row_number)) return false;
      doubt(above, "a header that leaves out a first column of row names, or a title");
    }
    layout_.headings.emplace_back();
    take_header(above, above.cells);
    return true;
  }

  /// As numpy.savetxt writes it.
  void take_commented_header(Record comment) {
    if (comment.cells.empty()) return;
    std::string_view& start = comment.cells[0];
    if (layout_.separator == Records::kBlanks && start.size() == 1) {
      comment.cells.erase(comment.cells.begin());
    } else if (start.size() > 1 && start[0] == '#') {
      start = trimmed(start.substr(1));
    }
    if (comment.width() == layout_.width && std::ranges::all_of(comment.cells, is_text)) {
      take_header(comment, comment.cells);
      layout_.width_line = first_.line;
    }
  }

  /// Refuses what may be a row among the first `count` lines, which are to be skipped.
  void check_titles(size_t count, bool headed) const {
    for (size_t k = 0; k < count; ++k) {
      const Record& title = sample_.lines[k];
      const auto down_to_table = std::span(sample_.lines).subspan(k + 1, count - k);
      if (title.width() == layout_.width && !has_value(title) &&
          std::ranges::none_of(down_to_table, &Record::after_blank)) {
        file_.fail(
            "line {} could be a title, or the header above a faulty row. Leave an empty line below a title, "
            "or mend line {}",
            title.line, down_to_table[0].line);
      }
      const auto values = std::ranges::count_if(title.cells, is_value);
      const bool starts_as_no_row = is_text(title.cells[0]) && sample_.holds_numbers(0);
      const bool may_be_row =
          headed ? values > 1 && (layout_.separator != Records::kBlanks || !has_text(title))
                 : std::ranges::none_of(title.cells, is_name) || values > (starts_as_no_row ? 1 : 0);
      if (!may_be_row) continue;
      if (headed)
        file_.fail("line {} has numbers, but the header is line {}", title.line, layout_.width_line);
      refuse_length(file_, {title.line, title.width()}, {first_.line, layout_.width});
    }
  }

  /// Such as 1,05: nobody writes the second number of a row with a leading zero.
  void refuse_split_decimals() const {
    const auto is_padded = [](const Record& row) {
      return row.width() == 2 && row.cells[1].size() > 1 && row.cells[1][0] == '0' && is_value(row.text);
    };
    if (layout_.separator == ',' && sample_.any_row(is_padded))
      file_.fail("the commas could part two columns, or mark the decimals of one. Add a header");
  }

  const InputFile& file_;
  HeaderChoice header_;
  const ColumnSample& sample_;
  const Record& first_;
  ColumnLayout layout_;
};

}  // namespace

ColumnLayout find_columns(const InputFile& file, HeaderChoice header) {
  return HeaderFinder(file, header, sample_columns(file)).find();
}

}  // namespace pirp::io
