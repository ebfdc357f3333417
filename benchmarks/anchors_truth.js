// The definitions in some files, by TypeScript's parser, as rows of anchors.py's `Definition`.
const { createHash } = require("crypto");
const fs = require("fs");
const ts = require("typescript");

/** A node's syntax tree as text, without comments, parentheses and the node `omitted`. */
function dump(node, omitted) {
  if (node === omitted) return "";
  if (ts.isParenthesizedExpression(node) || ts.isParenthesizedTypeNode(node)) {
    return dump(node.expression ?? node.type, omitted);
  }
  const parts = [node.kind, node.text ?? "", node.operator ?? ""];
  if (ts.isVariableDeclarationList(node)) parts.push(node.flags & ts.NodeFlags.BlockScoped);
  ts.forEachChild(node, (child) => void parts.push(dump(child, omitted)));
  return `(${parts.join(" ")})`;
}

function nameOf(node) {
  if (ts.isVariableStatement(node)) {
    const { declarations } = node.declarationList;
    return declarations.length === 1 ? declarations[0].name : undefined;
  }
  return node.name;
}

function* defined(source, nodes, prefix) {
  const lineOf = (node) => source.getLineAndCharacterOfPosition(node.getStart(source)).line + 1;
  for (const node of nodes) {
    const name = nameOf(node);
    const own = ts.isConstructorDeclaration(node) ? "constructor" : name?.escapedText;
    if (!own || own.startsWith("#")) continue;
    const statements = (node.body?.statements ?? []).filter((each) => !nameOf(each));
    const tree = createHash("sha1").update(dump(node, name)).digest("hex");
    yield [source.fileName, prefix + own, tree, [node, ...statements].map(lineOf)];
    if (ts.isClassDeclaration(node)) yield* defined(source, node.members, `${own}.`);
  }
}

const rows = process.argv.slice(2).flatMap((path) => {
  const source = ts.createSourceFile(path, fs.readFileSync(path, "utf8"), ts.ScriptTarget.Latest);
  return [...defined(source, source.statements, "")];
});
console.log(JSON.stringify(rows));
