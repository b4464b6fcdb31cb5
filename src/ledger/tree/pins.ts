// The latest checkpoint of each tenant, kept outside the database so that a rollback or a fork shows.

/** Where pins are kept: in a folder, which answers at once, or in a `PinStore`. */
export interface Pins {
  /** Names a tenant's pin, for an operator who must find it. */
  placeOf(tenant: string): string;
  /** What to do about a pin that cannot be written. */
  readonly remedy: string;
  /** `expected` is what the pin probably holds. */
  read(tenant: string, expected?: string): string | undefined | Promise<string | undefined>;
  /** It leaves a pin that is further on as it is. */
  write(tenant: string, note: string): void | Promise<void>;
  /** Replaces even a pin that is damaged, or ahead. */
  replace(tenant: string, note: string): void | Promise<void>;
  tenants(): string[] | Promise<string[]>;
  close?(): Promise<void>;
}
