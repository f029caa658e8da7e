// Probabilities show their reading by their sums. Counts cannot, and nothing that a heading says or that a
// column's trend suggests may decide for them.
#include "host/io/read/text/table_names.hpp"

#include <algorithm>
#include <cmath>

namespace pirp::io {
namespace {

/// Loose: check_rows() judges the sums, once the reading is settled.
constexpr double kPlausibleMiss = 0.05;

bool has_word(Cells cells) { return std::ranges::any_of(cells, is_word); }

template <class T>
Index count_distinct(std::vector<T> values) {
  std::ranges::sort(values);
  return std::unique(values.begin(), values.end()) - values.begin();
}

bool distinct(Cells cells) {
  return count_distinct(std::vector(cells.begin(), cells.end())) == std::ssize(cells);
}

/// Whether some cell is a number that no probability is.
bool beyond_probabilities(Cells cells) {
  return std::ranges::any_of(
      cells, [](std::string_view cell) { return std::abs(parse_cell(cell).value_or(0) - 0.5) > 0.5; });
}

/// How far from 1 the rows sum, or else the columns, in the block from (top, left) on, less `right` columns.
double miss_of(const TableGrid& grid, Index top, Index left, Index right = 0) {
  std::vector<double> column_sums(grid.width - left - right);
  double by_rows = 0, by_columns = 0;
  for (Index i = top; i < grid.rows(); ++i) {
    double sum = 0;
    for (Index j = left; j < grid.width - right; ++j) {
      sum += grid.at(i, j);
      column_sums[j - left] += grid.at(i, j);
    }
    if (std::isnan(sum)) return HUGE_VAL;
    by_rows = std::max(by_rows, std::abs(sum - 1));
  }
  for (const double sum : column_sums) by_columns = std::max(by_columns, std::abs(sum - 1));
  return std::min(by_rows, by_columns);
}

bool is_stochastic(const TableGrid& grid, Index top, Index left) {
  return miss_of(grid, top, left) < kPlausibleMiss;
}

/// Whether `test` holds for most rows, or for all, in the cells that are no names under any reading.
bool holds_within(const TableGrid& grid, double share_of_rows, bool (*test)(double)) {
  const Index top = grid.rows() > 1 && grid.start.header.empty() ? 1 : 0, left = grid.width > 1 ? 1 : 0;
  double spare_rows = (1 - share_of_rows) * static_cast<double>(grid.rows() - top);
  for (Index i = top; i < grid.rows() && spare_rows >= 0; ++i) {
    const std::span row = std::span(grid.values).subspan(i * grid.width + left, grid.width - left);
    if (!std::ranges::all_of(row, test)) --spare_rows;
  }
  return spare_rows >= 0;
}

class NameFinder {
 public:
  NameFinder(const InputFile& file, const TableGrid& grid, const ReadOptions& options)
      : file_(file),
        grid_(grid),
        options_(options),
        above_(grid.start.header),
        corner_(grid.first.cells[0]),
        are_whole_(holds_within(grid, 1, [](double x) { return x == std::floor(x); })) {}

  Names find() {
    if ((are_whole_ && options_.normalize) || !holds_within(grid_, 0.5, [](double x) { return x <= 1; }))
      return of_counts();
    if ((are_whole_ || options_.normalize) && !has_stochastic_reading()) return of_counts();
    Names names;
    names.header = above_.empty() && (options_.header ? *options_.header : heads_probabilities());
    names.labels = options_.labels ? *options_.labels : labels_probabilities(top_of(names));
    return !options_.normalize || is_stochastic(grid_, top_of(names), names.labels ? 1 : 0) ? names
                                                                                            : of_counts();
  }

 private:
  static Index top_of(const Names& names) { return names.header ? 1 : 0; }

  [[nodiscard]] bool has_stochastic_reading() const {
    const Index top = above_.empty() && grid_.rows() > 1 ? 1 : 0;
    const auto fits = [&](Index left) {
      return is_stochastic(grid_, 0, left) || is_stochastic(grid_, top, left);
    };
    return fits(0) || (grid_.width > 2 && fits(1));
  }

  /// The first line has numbers. With a word among them it is a faulty row, unless its corner is no row's
  /// start.
  [[nodiscard]] bool may_be_header() const {
    if (!above_.empty() || grid_.rows() == 1 || marks_missing(corner_)) return false;
    if (grid_.width == 1) return !std::isnan(grid_.at(0, 0));
    return !has_word(Cells(grid_.first.cells).subspan(1)) || corner_.empty() ||
           (is_word(corner_) && !std::isnan(grid_.at(1, 0)));
  }
  /// Those of the first line, without a corner that is no number.
  [[nodiscard]] Cells first_numbers() const {
    return Cells(grid_.first.cells).subspan(std::isnan(grid_.at(0, 0)) ? 1 : 0);
  }

  /// R leaves out the corner, and numbers its rows. Other lines that are one cell short may be titles.
  [[nodiscard]] bool has_empty_corner_above() const {
    return !above_.empty() &&
           (std::ssize(above_) < grid_.width ? is_numbering(grid_.first_column(0)) : above_[0].empty());
  }

  [[nodiscard]] std::string header_doubt() const {
    return fmt::format("line {} could be a row, or a header of numbers. Pass `header` or `header=false`",
                       grid_.first.line);
  }
  [[nodiscard]] std::string labels_doubt() const {
    return fmt::format("{} could be an output, or label the rows. Pass `labels` or `labels=false`",
                       grid_.name_of_column(0));
  }

  [[nodiscard]] bool heads_probabilities() const {
    if (!may_be_header()) return false;
    const Cells names = first_numbers(), below = grid_.first_column(1);
    const Index left = grid_.width - std::ssize(names);
    const bool numbering = names.size() > 1 && is_numbering(names);
    if (corner_.empty()) {
      if (!distinct(below) || !distinct(names) || (!numbering && is_stochastic(grid_, 0, 1))) return false;
      return is_word(below[0]) || is_numbering(below) || is_stochastic(grid_, 1, 1);
    }
    if (names.size() < 2 || !distinct(names)) return false;
    if (numbering && left == 1 && !has_word(below)) return true;
    const bool as_row = is_stochastic(grid_, 0, left);
    const bool is_no_row =
        !as_row && is_stochastic(grid_, 1, left) && (numbering || beyond_probabilities(names));
    // Or it is a row in percent, or one that lost its decimal mark.
    if (is_no_row && (numbering || left == 1) && !is_row_in_percent(left)) return true;
    // "sent,0,1" heads a binary channel as readily as it is a row of one.
    const bool above_decimals = grid_.all_have_points || (left == 1 && !are_whole_);
    const bool doubtful = numbering ? above_decimals || (!as_row && counts_from(0, names)) : is_no_row;
    if (doubtful) file_.fail("{}", header_doubt());
    return false;
  }

  [[nodiscard]] bool is_row_in_percent(Index left) const {
    constexpr double kPercent = 100;
    double sum = 0;
    Index fractions = 0;
    for (Index j = left; j < grid_.width; ++j) {
      sum += grid_.at(0, j);
      fractions += grid_.at(0, j) > 0 && grid_.at(0, j) < 1 ? 1 : 0;
    }
    return fractions + 1 >= grid_.width - left ||
           (std::abs(sum / kPercent - 1) < kPlausibleMiss && !is_numbering(first_numbers()));
  }

  [[nodiscard]] bool labels_probabilities(Index top) const {
    constexpr double kRounding = 1e-9;
    if (grid_.width == 1) return false;
    const Cells cells = grid_.first_column(top);
    const bool has_corner = top == 1 ? std::isnan(grid_.at(0, 0)) : !above_.empty();
    if (has_empty_corner_above() || (top == 1 && corner_.empty())) return true;
    Index numbers = 0;
    for (Index i = top; i < grid_.rows(); ++i) numbers += std::isnan(grid_.at(i, 0)) ? 0 : 1;
    if (numbers == 0) return has_word(cells);
    if (grid_.width == 2) return false;
    if (numbers < std::ssize(cells)) return has_word(cells) && is_stochastic(grid_, top, 1);
    // All are numbers: an index, or the value of a parameter, or simply the first output.
    if (!has_corner && !is_numbering(cells)) return false;
    const double as_output = miss_of(grid_, top, 0);
    if (as_output < kRounding) return false;
    const double as_labels = miss_of(grid_, top, 1);
    if (as_output >= kPlausibleMiss && as_labels < kPlausibleMiss && (has_corner || grid_.all_have_points))
      return true;
    if (as_output < kPlausibleMiss ? as_labels < as_output - kRounding : beyond_probabilities(cells))
      file_.fail("{}", labels_doubt());
    return false;
  }

  [[nodiscard]] bool counts_columns() const {
    constexpr size_t kTooLongForChance = 4;  // 1,2,3 may well be counts.
    const Cells names = Cells(grid_.first.cells).subspan(options_.labels == true ? 1 : 0);
    return names.size() > 1 &&
           (counts_from(0, names) ||
            (counts_from(1, names) && (grid_.all_have_points || names.size() >= kTooLongForChance)));
  }

  [[nodiscard]] Names of_counts() const {
    const bool heads_corner = may_be_header() && corner_.empty() && options_.header != false;
    const bool has_empty_corner = heads_corner || has_empty_corner_above();
    const bool is_word_below = has_word(grid_.first_column(grid_.rows() > 1 ? 1 : 0));
    const bool header_in_doubt =
        may_be_header() && !options_.header && !has_empty_corner &&
        (is_word(corner_) || (is_word_below && options_.labels == true) || counts_columns() ||
         std::ranges::any_of(Cells(grid_.first.cells).subspan(1), has_leading_zero));
    Names names{above_.empty() && (heads_corner || options_.header == true)};
    if (top_of(names) == grid_.rows()) return names;

    const Cells cells = grid_.first_column(names.header || header_in_doubt ? 1 : 0);
    const bool all_words = has_word(cells) && std::ranges::none_of(cells, [](auto cell) {
                             return parse_cell(cell).has_value();
                           });
    names.labels = grid_.width > 1 && options_.labels.value_or(has_empty_corner || all_words);
    const bool is_headed = !above_.empty() || (grid_.may_have_header_above && !names.header) ||
                           ((names.header || header_in_doubt) && is_word(corner_));
    const bool labels_in_doubt = grid_.width > 1 && !options_.labels && !names.labels &&
                                 (is_headed || (cells.size() > 2 && is_numbering(cells)) ||
                                  std::ranges::any_of(cells, has_leading_zero));

    const std::string as_list = list_doubt(grid_.first_column(top_of(names)), names.labels, labels_in_doubt);
    std::string doubts = as_list;
    const auto add = [&](const std::string& doubt) {
      doubts += (doubts.empty() ? "" : ". As a matrix, ") + doubt;
    };
    if (header_in_doubt) add(header_doubt());
    if (labels_in_doubt && !header_in_doubt) add(labels_doubt());
    if (labels_in_doubt && header_in_doubt) doubts += ". And " + labels_doubt();
    if (!doubts.empty())
      file_.fail("{}{}", doubts, options_.normalize ? "" : ". A matrix of counts also needs `normalize`");
    return names;
  }

  /// pandas saves a list after a column that numbers its rows.
  [[nodiscard]] bool is_numbered_list(Cells cells) const {
    // Inputs repeat more often than counts do. Counts that do repeat are mostly 0.
    constexpr Index kLeastRows = 12, kMostColumns = 4, kRowsPerValue = 4;
    constexpr double kMostShareOfZeros = 0.6;
    if (above_.empty() || grid_.rows() < kLeastRows || grid_.width > kMostColumns || !is_numbering(cells))
      return false;
    std::vector<double> second(grid_.rows());
    for (Index i = 0; i < grid_.rows(); ++i) second[i] = grid_.at(i, 1);
    return static_cast<double>(std::ranges::count(second, 0)) <=
               kMostShareOfZeros * static_cast<double>(grid_.rows()) &&
           kRowsPerValue * count_distinct(second) <= grid_.rows();
  }

  /// Why the table may be a list of observations, if it may. `cells` is its first column.
  [[nodiscard]] std::string list_doubt(Cells cells, bool are_labels, bool labels_in_doubt) const {
    constexpr Index kInputOutputAndCount = 3;
    const bool is_narrow = grid_.width <= kInputOutputAndCount;
    if (options_.labels && (!is_narrow || !*options_.labels)) return "";
    const auto doubt = [&](Index column, std::string_view remedy) {
      return fmt::format(
          "values repeat in {}, so each line could be an observation. If it is, pass `input` and `output` "
          "with their columns{}",
          grid_.name_of_column(column), remedy);
    };
    if (are_labels && !options_.labels && is_numbered_list(cells))
      return doubt(1, ". If the table is a matrix, pass `labels`");
    if (!(is_narrow || are_labels || labels_in_doubt) || distinct(cells)) return "";
    if (labels_in_doubt) return doubt(0, "");
    if (!is_narrow) return doubt(0, ". If the table is a matrix, pass `labels`");
    return doubt(0, has_word(cells) ? ". If the table is a matrix, give each row a label of its own"
                                    : ". If the table is a matrix of outputs alone, pass `labels=false`");
  }

  const InputFile& file_;
  const TableGrid& grid_;
  const ReadOptions& options_;
  Cells above_;  ///< A header of words, or nothing.
  std::string_view corner_;
  bool are_whole_;
};

}  // namespace

Names find_names(const InputFile& file, const TableGrid& grid, const ReadOptions& options) {
  return NameFinder(file, grid, options).find();
}

bool ends_in_numbered_labels(const TableGrid& grid, const ReadOptions& options) {
  if (grid.start.labels_last || std::ssize(grid.start.header) != grid.width || grid.width < 3 ||
      grid.rows() < 2 || options.labels == false || options.normalize ||
      !(std::abs(grid.at(1, 0) - 0.5) <= 0.5))
    return false;
  std::vector<double> last(grid.rows());
  for (Index i = 0; i < grid.rows(); ++i) last[i] = grid.at(i, grid.width - 1);
  return std::ranges::max(last) >= 1 && miss_of(grid, 0, 0, 1) < kPlausibleMiss &&
         !is_stochastic(grid, 0, 0) && !is_stochastic(grid, 0, 1) && count_distinct(last) == grid.rows();
}

}  // namespace pirp::io
