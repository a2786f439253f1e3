// Controls built on the browser's own, which gives them the keyboard and screen readers.
import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Problem, Spinner, toast } from "./notices";
import { useAction } from "./resource";

interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  kind?: "plain" | "primary" | "quiet" | "danger";
  small?: boolean;
  large?: boolean;
  busy?: boolean;
}

export function Button({ kind, small, large, busy, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      class={["button", kind, small && "small", large && "large"].filter(Boolean).join(" ")}
      {...rest}
    >
      {busy && <Spinner label="Working" />}
      {children}
    </button>
  );
}

interface Labelled {
  label: string;
  hint?: ComponentChildren;
  /** Only screen readers get the label. */
  hideLabel?: boolean;
}

interface FieldProps extends Labelled {
  /** Makes the control, which takes these attributes. */
  children: (attributes: { id: string; "aria-describedby"?: string }) => ComponentChildren;
}

export function Field({ label, hint, hideLabel, children }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={hideLabel ? "unseen" : undefined}>
        {label}
      </label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface InputProps extends Labelled {
  value?: string;
  onChange?: (value: string) => void;
  /** With more than one row, it is a text area. */
  rows?: number;
  type?: "text" | "password" | "search" | "number" | "datetime-local";
  placeholder?: string;
  required?: boolean;
  autocomplete?: string;
  autocapitalize?: "none";
  spellcheck?: boolean;
  minLength?: number;
  maxLength?: number;
  min?: number | string;
  max?: number | string;
  step?: number | "any";
}

export function Input({ label, hint, hideLabel, onChange, rows, type = "text", ...rest }: InputProps) {
  const onInput = (event: Event) => onChange?.((event.currentTarget as HTMLInputElement).value);
  return (
    <Field label={label} hint={hint} hideLabel={hideLabel}>
      {(field) =>
        rows ? (
          <textarea rows={rows} onInput={onInput} {...field} {...rest} />
        ) : (
          <input type={type as "text"} onInput={onInput} {...field} {...rest} />
        )
      }
    </Field>
  );
}

/** Values that are their own labels, pairs of value and label, or labels by value. */
export type Options<T extends string> = readonly (T | readonly [T, string])[] | Readonly<Record<T, string>>;

function pairs<T extends string>(options: Options<T>): (readonly [T, string])[] {
  if (!Array.isArray(options)) return Object.entries(options) as [T, string][];
  return options.map((option) => (typeof option === "string" ? [option, option] : option));
}

interface ChoiceProps<T extends string> extends Labelled {
  value: T;
  options: Options<T>;
  onChange: (value: T) => void;
}

export function Select<T extends string>({ value, options, onChange, ...labels }: ChoiceProps<T>) {
  return (
    <Field {...labels}>
      {(field) => (
        <select value={value} onChange={(event) => onChange(event.currentTarget.value as T)} {...field}>
          {pairs(options).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface SegmentedProps<T extends string> extends ChoiceProps<T> {
  /** One below the other, for long texts. */
  stacked?: boolean;
  /** With this, a click on the chosen one takes the choice back. */
  onClear?: () => void;
}

/** A few choices side by side. They are radio buttons, so the arrow keys move between them. */
export function Segmented<T extends string>(props: SegmentedProps<T>) {
  const { label, hint, hideLabel, value, options, stacked, onChange, onClear } = props;
  const name = useId();
  return (
    <fieldset class="field">
      <legend class={hideLabel ? "unseen" : undefined}>{label}</legend>
      <div class={stacked ? "field" : "segmented"}>
        {pairs(options).map(([option, text]) => (
          <label key={option} class={stacked ? "check" : undefined}>
            <input
              type="radio"
              name={name}
              checked={option === value}
              onChange={() => onChange(option)}
              onClick={() => option === value && onClear?.()}
            />
            <span>{text}</span>
          </label>
        ))}
      </div>
      {hint && <small>{hint}</small>}
    </fieldset>
  );
}

export function Checkbox(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

/** Tabs, with the chosen one's content as children. */
export function Tabs<T extends string>(props: ChoiceProps<T> & { children: ComponentChildren }) {
  const id = useId();
  const tabs = pairs(props.options);
  const chosen = tabs.findIndex(([option]) => option === props.value);
  function move(event: KeyboardEvent) {
    const wanted = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const index = (wanted + tabs.length) % tabs.length;
    props.onChange(tabs[index]![0]);
    document.getElementById(`${id}-${index}`)?.focus();
  }
  return (
    <>
      <div class="tabs" role="tablist" aria-label={props.label} onKeyDown={move}>
        {tabs.map(([option, text], index) => (
          <button
            key={option}
            type="button"
            role="tab"
            id={`${id}-${index}`}
            aria-selected={index === chosen}
            tabIndex={index === chosen ? 0 : -1}
            onClick={() => props.onChange(option)}
          >
            {text}
          </button>
        ))}
      </div>
      <div class="tab-panel" role="tabpanel" aria-labelledby={`${id}-${chosen}`}>
        {props.children}
      </div>
    </>
  );
}

/** A modal dialog, open for as long as it is in the page. */
export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current!.showModal();
    dialog.current!.querySelector<HTMLElement>("input, select, textarea")?.focus();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={props.onClose}>
      <div class="stack">
        <header class="row spread">
          <h2 id={id}>{props.title}</h2>
          <CloseButton onClick={props.onClose} />
        </header>
        {props.children}
      </div>
    </dialog>
  );
}

export function CloseButton({ onClick, label = "Close" }: { onClick: () => void; label?: string }) {
  return (
    <Button kind="quiet" small aria-label={label} title={label} onClick={onClick}>
      ✕
    </Button>
  );
}

interface FormProps {
  /** The button's text. */
  submit: string;
  onSubmit: () => unknown;
  kind?: ButtonProps["kind"];
  /** The fields and the button stand in one row. */
  inline?: boolean;
  children?: ComponentChildren;
}

/** A form that shows its work under way, and its failure. */
export function Form({ submit, onSubmit, kind = "primary", inline, children }: FormProps) {
  const action = useAction(onSubmit);
  const form = useRef<HTMLFormElement>(null);
  // On a phone, the button is often the last thing in sight.
  useLayoutEffect(() => {
    if (action.error) form.current!.lastElementChild!.scrollIntoView({ block: "nearest" });
  }, [action.error]);
  function start(event: Event) {
    event.preventDefault();
    action.run();
  }
  return (
    <form ref={form} class="stack" onSubmit={start}>
      <div class={inline ? "row fields" : "stack"}>
        {children}
        <div>
          <Button type="submit" kind={kind} busy={action.busy}>
            {submit}
          </Button>
        </div>
      </div>
      <Problem error={action.error} />
    </form>
  );
}

/** Text to be pasted elsewhere, with a button that copies it. */
export function CopyBlock({ label, text }: { label: string; text: string }) {
  const block = useRef<HTMLElement>(null);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied.");
    } catch {
      // Browsers keep the clipboard from pages that came without HTTPS.
      getSelection()?.selectAllChildren(block.current!);
      toast("The text is selected. Copy it with your keyboard or menu.");
    }
  }
  return (
    <figure class="field copy" aria-label={label}>
      <figcaption>{label}</figcaption>
      <div>
        <code ref={block}>{text}</code>
        <Button small aria-label={`Copy ${label}`} onClick={copy}>
          Copy
        </Button>
      </div>
    </figure>
  );
}

/** Names with their values. A row without a value is left out. */
export function Facts({ rows }: { rows: (readonly [string, ComponentChildren])[] }) {
  return (
    <dl class="facts">
      {rows
        .filter(([, value]) => value != null && value !== false && value !== "")
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
