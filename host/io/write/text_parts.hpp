// What the sections of a report's text have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/io/write/text_table.hpp"
#include "pirp/report.hpp"

namespace pirp::io {

/// Longer lists are abridged, so that one fits on a screen.
inline constexpr Index kMostAtomsShown = 25;

/// To this many significant digits. Like with_decimals(), it gives nothing for NaN.
std::string with_digits(double value, int digits);
/// The same for the value of a parameter or a constant, but a whole number keeps all of its digits.
std::string as_setting(double value, int digits);
/// With trailing zeros, so that a column lines up.
std::string with_decimals(double value, int places);
/// A bar for a share from 0 to 1.
std::string bar(double share);

/// Starts the row of a member of a batch.
void add_member(TextTable& table, std::optional<Index> n, const Named<double>& given);
/// Starts the row of point k.
void add_point(TextTable& table, const Coordinates& points, Index k);
/// In nats and in bits.
void add_information(TextTable& table, double nats, std::optional<double> standard_error = {});

/// At most `most` of the numbers below `count`, evenly spread.
std::vector<Index> spread(Index count, Index most);
/// A line that says how many of `count` things are shown, unless all are.
std::string abridged(Index shown, Index count, std::string_view what);

}  // namespace pirp::io
