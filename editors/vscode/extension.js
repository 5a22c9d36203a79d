const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration("vspec").get("path");
  client = new LanguageClient(
    "vspec",
    { command, args: ["lsp"] },
    { documentSelector: [{ language: "vspec" }] },
  );
  return client.start();
};

exports.deactivate = () => client?.stop();
