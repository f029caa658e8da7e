// Turns the arrays in jsonlite's plain parse of the library's JSON into vectors. Its own way of doing that
// takes far longer than solving a large batch, and does not know how the library writes infinities.
#pragma once

#include <cpp11/R.hpp>
#include <string_view>

namespace pirp::r {

inline bool is_text(SEXP value, std::string_view text) {
  return TYPEOF(value) == STRSXP && CHAR(STRING_ELT(value, 0)) == text;
}

/// Infinity is null, or in a model's data "inf".
inline double as_number(SEXP item) {
  if (item == R_NilValue || is_text(item, "inf")) return R_PosInf;
  return is_text(item, "-inf") ? R_NegInf : Rf_asReal(item);
}

/// Of the vector that can hold an array's items. It is VECSXP if they must stay a list.
inline SEXPTYPE common_type(SEXP array) {
  SEXPTYPE common = Rf_xlength(array) > 0 ? INTSXP : VECSXP;
  for (R_xlen_t k = 0; k < Rf_xlength(array); ++k) {
    const SEXP item = VECTOR_ELT(array, k);
    if (TYPEOF(item) == VECSXP) return VECSXP;
    if (TYPEOF(item) == STRSXP && !is_text(item, "inf") && !is_text(item, "-inf")) return STRSXP;
    if (TYPEOF(item) != INTSXP) common = REALSXP;
  }
  return common;
}

/// Lists are changed in place, so nothing else may refer to `parsed`.
inline SEXP simplify(SEXP parsed) {
  if (parsed == R_NilValue || is_text(parsed, "-inf")) return Rf_ScalarReal(as_number(parsed));
  if (TYPEOF(parsed) != VECSXP) return parsed;
  const R_xlen_t size = Rf_xlength(parsed);
  const bool is_array = Rf_getAttrib(parsed, R_NamesSymbol) == R_NilValue;
  const SEXPTYPE type = is_array ? common_type(parsed) : VECSXP;
  const SEXP simple = PROTECT(type == VECSXP ? parsed : Rf_allocVector(type, size));
  for (R_xlen_t k = 0; k < size; ++k) {
    const SEXP item = VECTOR_ELT(parsed, k);
    if (type == VECSXP) SET_VECTOR_ELT(simple, k, simplify(item));
    if (type == STRSXP) SET_STRING_ELT(simple, k, Rf_asChar(item));
    if (type == INTSXP) INTEGER(simple)[k] = Rf_asInteger(item);
    if (type == REALSXP) REAL(simple)[k] = as_number(item);
  }
  UNPROTECT(1);
  return simple;
}

}  // namespace pirp::r
