// Runs the Khronos validator on each file that is named, and fails if any has an error or a warning.
const { readFileSync } = require("node:fs");
const { validateBytes } = require("gltf-validator");

const SEVERITIES = ["error", "warning"];

async function validate(path) {
  const { issues } = await validateBytes(new Uint8Array(readFileSync(path)), { format: "glb", maxIssues: 0 });
  console.log(`${path}: ${issues.numErrors} errors, ${issues.numWarnings} warnings`);
  for (const { severity, code, pointer, message } of issues.messages) {
    if (severity < SEVERITIES.length) {
      console.error(`  ${SEVERITIES[severity]} ${code} at ${pointer ?? "the container"}: ${message}`);
      process.exitCode = 1;
    }
  }
}

process.argv.slice(2).forEach(validate);
