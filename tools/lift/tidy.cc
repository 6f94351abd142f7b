#include "tools/lift/tidy.h"

#include <algorithm>
#include <map>

namespace ingot::lift {
namespace {

using jit::Block;
using jit::Expression;
using jit::Statement;

template <class Visit>
void for_each_read(const Statement& statement, Visit visit) {
  jit::for_each_expression(statement.value, [&](const Expression& each) {
    if (each.kind == Expression::Kind::variable) visit(each.number);
  });
}

/// Marks what the needed statements read, last first, and says whether the block has any.
bool mark_needed(const Block& block, std::vector<bool>& needed) {
  bool any = false;
  for (std::size_t k = block.size(); k-- > 0;) {
    const Statement& statement = block[k];
    const bool in_body = mark_needed(statement.body, needed);
    if (!mark_needed(statement.otherwise, needed) && !in_body &&
        (statement.variable < 0 || !needed[statement.variable]))
      continue;
    for_each_read(statement, [&](std::int64_t variable) { needed[variable] = true; });
    any = true;
  }
  return any;
}

void keep_needed(Block& block, const std::vector<bool>& needed) {
  for (Statement& statement : block) {
    keep_needed(statement.body, needed);
    keep_needed(statement.otherwise, needed);
  }
  std::erase_if(block, [&](const Statement& statement) {
    return statement.variable < 0 ? statement.body.empty() && statement.otherwise.empty()
                                  : !needed[statement.variable];
  });
}

/// For each copy, the variable or the constant that it equals.
using Copies = std::map<std::int64_t, Expression>;

void substitute(Expression& expression, const Copies& copies) {
  for (Expression& operand : expression.operands) substitute(operand, copies);
  if (expression.kind == Expression::Kind::variable && copies.contains(expression.number))
    expression = copies.at(expression.number);
}

void skip_copies(Block& block, Copies copies, const std::vector<int>& assignments) {
  const auto forget = [&](const Statement& statement) {
    if (statement.variable < 0) return;
    std::erase_if(copies, [&](const auto& copy) {
      return copy.second.kind == Expression::Kind::variable &&
             copy.second.number == statement.variable;
    });
  };
  for (Statement& statement : block) {
    jit::for_each_statement(statement.body, forget);
    jit::for_each_statement(statement.otherwise, forget);
    substitute(statement.value, copies);
    if (statement.variable < 0) {
      skip_copies(statement.body, copies, assignments);
      skip_copies(statement.otherwise, copies, assignments);
      continue;
    }
    forget(statement);
    if (assignments[statement.variable] == 1 && statement.value.operands.empty())
      copies[statement.variable] = statement.value;
  }
}

class Scopes {
 public:
  explicit Scopes(jit::Routine& routine) : routine_(routine), lives_(routine.variables.size()) {}

  void run() {
    survey(routine_.body);
    for (int variable = routine_.inputs + routine_.outputs; variable < std::ssize(lives_);
         ++variable) {
      const Life& life = lives_[variable];
      if (life.path.empty() || life.starts_assigned) continue;
      missing_[life.path.back().second].push_back(variable);
    }
    insert(routine_.body);
  }

 private:
  /// The blocks from the outermost in, each with the statement in it that leads on.
  using Path = std::vector<std::pair<const Block*, const Statement*>>;
  struct Life {
    /// To its first use, as far as all uses share the blocks.
    Path path;
    bool starts_assigned = false;
  };

  void use(std::int64_t variable, bool assigns) {
    Life& life = lives_[variable];
    if (life.path.empty()) {
      life = {path_, assigns};
      return;
    }
    const auto parting = std::ranges::mismatch(life.path, path_, {}, &Path::value_type::first,
                                               &Path::value_type::first)
                             .in1;
    life.starts_assigned &= parting == life.path.end();
    life.path.erase(parting, life.path.end());
  }

  void survey(const Block& block) {
    for (const Statement& statement : block) {
      path_.emplace_back(&block, &statement);
      for_each_read(statement, [&](std::int64_t variable) { use(variable, false); });
      if (statement.variable >= 0) use(statement.variable, true);
      survey(statement.body);
      survey(statement.otherwise);
      path_.pop_back();
    }
  }

  void insert(Block& block) {
    Block result;
    for (Statement& statement : block) {
      for (const int variable : missing_[&statement]) {
        result.push_back(
            {.value = {.type = routine_.variables[variable].type}, .variable = variable});
      }
      missing_.erase(&statement);
      insert(statement.body);
      insert(statement.otherwise);
      result.push_back(std::move(statement));
    }
    block = std::move(result);
  }

  jit::Routine& routine_;
  std::vector<Life> lives_;
  Path path_;
  std::map<const Statement*, std::vector<int>> missing_;
};

}  // namespace

void skip_copies(jit::Routine& routine) {
  std::vector<int> assignments(routine.variables.size());
  jit::for_each_statement(routine.body, [&](const Statement& statement) {
    if (statement.variable >= 0) ++assignments[statement.variable];
  });
  skip_copies(routine.body, {}, assignments);
}

void drop_unused(jit::Routine& routine) {
  std::vector<bool> needed(routine.variables.size());
  std::fill_n(needed.begin() + routine.inputs, routine.outputs, true);
  for (std::vector<bool> before; before != needed;) {
    before = needed;
    mark_needed(routine.body, needed);
  }
  keep_needed(routine.body, needed);
}

void declare_variables(jit::Routine& routine) { Scopes(routine).run(); }

}  // namespace ingot::lift
