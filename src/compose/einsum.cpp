#include "compose/einsum.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/fail.h"
#include "compose/diagonal.h"
#include "compose/reductions.h"

namespace netlift {
namespace {

// An operand with one label for each axis. The axes under an ellipsis are labelled with the
// characters 1, 2, ... from the right, so that they line up between operands as in broadcasting.
struct Term {
  Wire wire;
  std::string labels;
};

bool has(std::string_view labels, char label) { return labels.find(label) != std::string::npos; }

template <class Test>
std::string labels_where(std::string labels, Test test) {
  std::erase_if(labels, [&](char label) { return !test(label); });
  return labels;
}

std::string with_ellipsis_of(std::string labels, std::int64_t rank) {
  const std::size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  require(std::ranges::all_of(labels, [](unsigned char label) { return std::isalpha(label) != 0; }),
          "the subscripts \"", labels, "\" are not all letters");
  for (char label = 1; dots != std::string::npos && label <= rank; ++label)
    labels.insert(dots, 1, label);
  return labels;
}

Wire in_order(const Term& term, std::string_view labels) {
  Axes order;
  for (const char label : labels)
    order.push_back(static_cast<std::int64_t>(term.labels.find(label)));
  return transpose(term.wire, order);
}

// A label that an operand repeats picks its diagonal.
Term without_repeats(Term term) {
  for (std::size_t first = 0; first < term.labels.size();) {
    const char label = term.labels[first];
    const std::size_t second = term.labels.rfind(label);
    if (second == first) {
      ++first;
      continue;
    }
    Wire x = move_axis(move_axis(term.wire, second, -1), first, -1);
    require(may_equal(x.shape()[-1], x.shape()[-2]), "the subscript ", label, " has two sizes");
    term.wire = diagonal_of(x);
    term.labels.erase(second, 1).erase(first, 1).push_back(label);
  }
  return term;
}

Term summed_down_to(const Term& term, std::string_view needed) {
  Axes axes;
  for (int axis = 0; axis < std::ssize(term.labels); ++axis) {
    if (!has(needed, term.labels[axis])) axes.push_back(axis);
  }
  return {sum(term.wire, axes),
          labels_where(term.labels, [&](char label) { return has(needed, label); })};
}

// One matrix product, which sums over the labels that both have and `needed` lacks.
Term contracted(Term a, Term b, const std::string& needed) {
  a = summed_down_to(a, needed + b.labels);
  b = summed_down_to(b, needed + a.labels);
  const std::string batch =
      labels_where(a.labels, [&](char x) { return has(b.labels, x) && has(needed, x); });
  const std::string inner = labels_where(a.labels, [&](char x) { return !has(needed, x); });
  const std::string rows = labels_where(a.labels, [&](char x) { return !has(b.labels, x); });
  const std::string columns = labels_where(b.labels, [&](char x) { return !has(a.labels, x); });
  const Wire left = in_order(a, batch + rows + inner);
  const Wire right = in_order(b, batch + inner + columns);

  const int batch_end = static_cast<int>(batch.size());
  const int rows_end = batch_end + static_cast<int>(rows.size());
  const int inner_end = batch_end + static_cast<int>(inner.size());
  require(
      may_equal(left.shape().part(rows_end, left.rank()), right.shape().part(batch_end, inner_end)),
      "the summed axes of ", a.wire.shape(), " and ", b.wire.shape(), " differ in size");
  // Without batch axes the rows need not be merged. The product then looks like a dense layer,
  // which the passes know how to fuse.
  const bool merges_rows = rows.empty() || (rows.size() > 1 && !batch.empty());
  const Wire flat_left = merge_axes(left, rows_end, left.rank());
  Wire product =
      matmul(merges_rows ? merge_axes(flat_left, batch_end, rows_end) : flat_left,
             merge_axes(merge_axes(right, inner_end, right.rank()), batch_end, inner_end));
  if (merges_rows || columns.size() != 1) {
    product =
        reshape(product, {sizes_of(product, 0, batch_end), sizes_of(left, batch_end, rows_end),
                          sizes_of(right, inner_end, right.rank())});
  }
  return {product, batch + rows + columns};
}

std::vector<Term> parse_operands(std::string_view list, const std::vector<Wire>& operands) {
  require(std::ranges::count(list, ',') + 1 == std::ssize(operands), "the subscripts \"", list,
          "\" do not describe ", operands.size(), " operands");
  std::vector<Term> terms;
  for (const Wire& operand : operands) {
    const std::string written(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(written.size() + 1, list.size()));
    const std::string labels =
        with_ellipsis_of(written, operand.rank() - (std::ssize(written) - 3));
    require(std::ssize(labels) == operand.rank(), "the subscripts \"", written,
            "\" do not suit the shape ", operand.shape());
    terms.push_back({operand, labels});
  }
  return terms;
}

// With no arrow, the output has the ellipsis and then the letters that occur once, in order.
std::string implied_output(const std::string& used) {
  std::string once = labels_where(used, [&](char label) {
    return std::isalpha(label) != 0 && std::ranges::count(used, label) == 1;
  });
  std::ranges::sort(once);
  return "..." + once;
}

}  // namespace

Wire einsum(std::string_view equation, const std::vector<Wire>& operands) {
  const std::string compact = labels_where(std::string(equation), [](char x) { return x != ' '; });
  const std::size_t arrow = compact.find("->");
  const std::vector<Term> terms = parse_operands(compact.substr(0, arrow), operands);

  std::string used;
  for (const Term& term : terms) used += term.labels;
  char ellipsis_rank = 0;
  while (has(used, static_cast<char>(ellipsis_rank + 1))) ++ellipsis_rank;
  const std::string output = with_ellipsis_of(
      arrow == std::string::npos ? implied_output(used) : compact.substr(arrow + 2), ellipsis_rank);
  for (const char label : output) {
    require(has(used, label) && std::ranges::count(output, label) == 1, "the output of \"",
            equation, "\" repeats a subscript or has one that no operand has");
  }

  Term result = without_repeats(terms[0]);
  for (std::size_t next = 1; next < terms.size(); ++next) {
    std::string needed = output;
    for (std::size_t later = next + 1; later < terms.size(); ++later) needed += terms[later].labels;
    result = contracted(result, without_repeats(terms[next]), needed);
  }
  return in_order(summed_down_to(result, output), output);
}

}  // namespace netlift
