% Makes LilyPond say, in its SVG, what each symbol is and where it stands on its staff.

#(define tied-over (make-object-property))
#(define octave-shift (make-object-property))

#(define (identify grob) (number->string (object-address grob)))

#(define (describe class . fields)
   (lambda (grob)
     (let* ((system (ly:grob-system grob))
            (staff (if (equal? class "staff") grob (ly:grob-object grob 'staff-symbol)))
            (extent (ly:grob-extent grob system X)))
       (if (ly:grob? staff)
           `((class . ,class)
             (data-staff . ,(identify staff))
             (data-left . ,(car extent))
             (data-right . ,(cdr extent))
             ,@(map (lambda (field) (cons (car field) ((cdr field) grob))) fields))
           '()))))

#(define ((property name default) grob) (ly:grob-property grob name default))

#(define (accidental grob)
   (let ((sign (ly:grob-object grob 'accidental-grob)))
     (if (and (ly:grob? sign) (grob::is-live? sign) (ly:stencil? (ly:grob-property sign 'stencil)))
         (inexact->exact (round (* 2 (ly:grob-property sign 'alteration))))
         "")))

#(define (stroked grob)
   (let* ((stem (ly:grob-object grob 'stem))
          (beam (and (ly:grob? stem) (ly:grob-object stem 'beam))))
     (if (or (and (ly:grob? stem) (ly:grob? (ly:grob-object stem 'tremolo-flag)))
             (and (ly:grob? beam) (> (ly:grob-property beam 'gap-count 0) 0)))
         1
         0)))

#(define (written-value grob)
   (let ((event (ly:grob-property grob 'cause)))
     (if (ly:stream-event? event) (ly:event-property event 'duration (ly:make-duration 2)) (ly:make-duration 2))))

#(define (Octave_shift_engraver context)
   (make-engraver
    (acknowledgers
     ((note-head-interface engraver grob source)
      (set! (octave-shift grob) (ly:context-property context 'middleCOffset 0))))))

\layout {
  \context { \Voice \consists #Octave_shift_engraver }
  \context {
    \Score
    \override Tie.before-line-breaking =
      #(lambda (grob) (set! (tied-over (ly:spanner-bound grob RIGHT)) #t))
    \override StaffSymbol.output-attributes =
      #(describe "staff" `(data-system . ,(lambda (grob) (identify (ly:grob-system grob)))))
    \override NoteHead.output-attributes =
      #(describe "head"
                 `(data-step . ,ly:grob-staff-position)
                 `(data-value . ,(lambda (grob) (ly:duration-log (written-value grob))))
                 `(data-dots . ,(lambda (grob) (ly:duration-dot-count (written-value grob))))
                 `(data-size . ,(property 'font-size 0))
                 `(data-accidental . ,accidental)
                 `(data-stroked . ,stroked)
                 `(data-tied . ,(lambda (grob) (if (tied-over grob) 1 0)))
                 `(data-shift . ,(lambda (grob) (or (octave-shift grob) 0))))
    \override BarLine.output-attributes = #(describe "barline" `(data-glyph . ,(property 'glyph-name "")))
    \override Clef.output-attributes =
      #(describe "clef" `(data-glyph . ,(property 'glyph "")) `(data-step . ,ly:grob-staff-position))
    \override KeySignature.output-attributes =
      #(describe "key" `(data-sign . ,(lambda (grob) (apply + (map cdr (ly:grob-property grob 'alteration-alist))))))
    \override KeyCancellation.output-attributes = #(describe "key" `(data-sign . ,(const 0)))
    \override TimeSignature.output-attributes = #(describe "meter")
    \override MultiMeasureRest.output-attributes =
      #(describe "rest" `(data-bars . ,(property 'measure-count 1)))
    \override VoltaBracket.output-attributes = #'((class . "ending"))
  }
}
