// Receives files and text from a file chooser, a drop or a paste, and passes them all to one receiver.
import { checkSize } from '../shared/limits.ts';
import type { Slot, Zone } from './desk.ts';
import { byId } from './dom.ts';
import { messageOf } from './worker.ts';

export interface Receiver {
  files(slots: Promise<Slot[]>, zone: Zone | undefined): void;
  text(content: string): void;
}

async function slotOf(file: File): Promise<Slot> {
  const { name } = file;
  try {
    checkSize(file.size, name);
    return { name, bytes: new Uint8Array(await file.arrayBuffer()) };
  } catch (error) {
    const problem = error instanceof DOMException ? `${name} cannot be read. Choose a file.` : messageOf(error);
    return { name, problem };
  }
}

const ZONES = ['proof', 'trust'] as const;

export function listenForArrivals(receiver: Receiver): void {
  const [pin, box] = [byId('signer'), byId<HTMLTextAreaElement>('text')];
  function take(files: FileList | null | undefined, zone?: Zone): boolean {
    if (files?.length) receiver.files(Promise.all([...files].map(slotOf)), zone);
    return Boolean(files?.length);
  }

  for (const zone of [undefined, ...ZONES]) {
    const input = byId<HTMLInputElement>(`${zone ?? 'document'}-file`);
    byId(`${zone ?? 'document'}-choose`).addEventListener('click', () => input.click());
    input.addEventListener('change', () => {
      take(input.files, zone);
      // The same file, chosen again after an edit, must be read again.
      input.value = '';
    });
  }

  byId('paste-open').addEventListener('click', () => {
    const opening = byId('paste').hidden;
    byId('paste').hidden = !opening;
    byId('paste-open').setAttribute('aria-expanded', String(opening));
    if (opening) box.focus();
  });
  // The text box is for phones, which can paste only into a field. A single typed character is not taken as a document.
  box.addEventListener('input', (event) => {
    const { data, inputType = '' } = event as InputEvent;
    if (data?.length === 1 || inputType.startsWith('delete') || !box.value.trim()) return;
    receiver.text(box.value);
    box.value = '';
  });
  document.addEventListener('paste', (event) => {
    const content = event.clipboardData?.getData('text/plain') ?? '';
    const isForField = event.target instanceof HTMLInputElement || event.target === box;
    if (take(event.clipboardData?.files)) event.preventDefault();
    else if (content.trim() && !isForField) {
      event.preventDefault();
      receiver.text(content);
    }
  });

  // Only dropped files are accepted. Text is easily dragged by accident while selecting it, so only the pin's field
  // takes text.
  const zoneOf = ({ target }: Event): Zone | undefined =>
    ZONES.find((zone) => byId(`${zone}-zone`).contains(target as Node));
  document.addEventListener('dragover', (event) => {
    event.preventDefault();
    if (event.dataTransfer?.types.includes('Files')) document.body.dataset.dropping = zoneOf(event) ?? 'document';
  });
  document.addEventListener('dragleave', () => delete document.body.dataset.dropping);
  document.addEventListener('drop', (event) => {
    delete document.body.dataset.dropping;
    if (take(event.dataTransfer?.files, zoneOf(event)) || event.target !== pin) event.preventDefault();
  });
}
