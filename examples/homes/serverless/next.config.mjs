export default {
  // SQLite's driver is native code, which a bundler cannot take in. With PostgreSQL it is never loaded.
  serverExternalPackages: ["@photostructure/sqlite"],
};
